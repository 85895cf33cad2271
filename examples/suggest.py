"""Suggest queries and rank URLs for one visitor, then erase them and export a model for sharing."""

import queryzoo as qz

log = qz.demo_log()
fitted = qz.fit(qz.Refind(topics=12), log)
visitor = log["user"].mode()[0]
personal = qz.Personalizer(fitted)

for user in (None, visitor):
    print(
        f"Completions of 's' for {user or 'anyone'}:", [each.query for each in personal.suggest("s", user=user, top=3)]
    )

query = personal.suggest(user=visitor)[0].query
print(f"After {query!r}:", [each.query for each in personal.suggest(user=visitor, after=query, top=3)])
print("Its topic:", *personal.topics(query, user=visitor)[0].terms)
print("Its likeliest click:", personal.rank(query, user=visitor)[0].url)

print("Known after erasure:", qz.Personalizer(qz.erase(fitted, visitor)).knows(visitor))
print(qz.export(fitted).summary(top=5))
