"""From a query log to topics, a saved model and scores."""

import queryzoo as qz

corpus = qz.prepare(qz.demo_log())  # For your own log: qz.prepare(qz.read_log("searches.csv"))
fitted = qz.fit(qz.CTM(topics=12), corpus, seed=0)
print(fitted.summary(top=6))

fitted.save("model")
print(qz.load("model").score(["inflatable kayak", "alpine skis"])[["topic", "topic_probability", "predicted_time"]])
