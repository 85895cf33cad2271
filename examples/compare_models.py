"""Ask which model suits a log, your own among them, and how many topics it needs."""

import queryzoo as qz

log = qz.demo_log(users=200, sessions=3000)  # Or the path of your own.
with_device = qz.Model(12, emits=[qz.Categorical("term"), qz.Categorical("device"), qz.Beta("time")])

scores = qz.evaluate(log, {"lda": "lda-t", "device": with_device}, topics=[6, 12], folds=2, splits="random")
print(qz.scoreboard(scores))
