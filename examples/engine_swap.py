"""One model by Gibbs sampling, by variational inference, and by the one starting from the other."""

import queryzoo as qz

log = qz.demo_log()  # A simulated log.
past = log["time"] < "2026-11-01"
corpus, held_out = qz.prepare(log[past]), log[~past]
model = qz.TUM(topics=12)

sampled = qz.fit(model, corpus, engine=qz.Gibbs())
optimised = qz.fit(model, corpus, engine=qz.SVI())
refined = qz.fit(model, corpus, engine=qz.Gibbs(), start=optimised)

for name, fitted in {"Gibbs": sampled, "SVI": optimised, "SVI, then Gibbs": refined}.items():
    print(f"{name}: held-out perplexity {fitted.perplexity(held_out):.1f}")
