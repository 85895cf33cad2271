"""A model that the zoo does not have: topics of terms, the searcher's device, and the hour of the day."""

import queryzoo as qz

model = qz.Model(
    topics=12,
    unit="session",
    emits=[
        qz.Categorical("term"),
        qz.Categorical("device", prior=qz.Dirichlet(1.0, learn=False)),
        qz.Periodic("time", period="day"),
    ],
)
print(model)

fitted = qz.fit(model, qz.prepare(qz.demo_log()))  # A simulated log, with a `device` column.
print(fitted.summary(top=6))
print(fitted.values("device").pivot(index="topic", columns="device", values="share").round(2))
