"""A small log in which "flash" has two meanings, as in the first table of "Beyond Click Graph"."""

from functools import cache

import numpy as np
import pandas as pd

import queryzoo as qz
from queryzoo.zoo.named import NAMED

THEMES = {
    "coder": (["flash player", "adobe plugin", "browser plugin", "adobe software", "adobe flash"], "adobe.example"),
    "fan": (
        ["flash superhero", "superhero comics", "hero comics", "comics villains", "flash comics"],
        "comics.example",
    ),
}
SECRET = {"query": "flamingo zqxrash", "url": "https://zqxclinic.example/"}  # coder0's alone.


def people_log():
    rng, rows = np.random.default_rng(0), []

    def add(user, query, url=None):
        rows.append({"user": user, "query": query, "url": url, "session": f"{user}/{len(rows)}"})

    for theme, (queries, host) in THEMES.items():
        for number in range(12):
            for query in rng.choice(queries, 20):
                add(f"{theme}{number}", query, f"https://www.{host}/{number}")
            if number > 1:  # The first two of each kind never ask the bare question.
                add(f"{theme}{number}", "flash", f"https://{host}/flash")
    for number in range(5):
        add(f"fan{number}", "fifth wheel", "https://five.example/")
    for number in (0, 1, 2, 3) * 3:
        add(f"fan{number}", "fourth wall", "https://four.example/")
        add(None, "fourth wall", "https://four.example/")
    for _ in range(6):
        add("coder0", **SECRET)
    log = pd.DataFrame(rows).sample(frac=1, random_state=0)
    log["time"] = pd.Timestamp("2026-03-01 08:00:07") + pd.to_timedelta(np.arange(len(log)), unit="h")
    first = log[log["query"] == "adobe plugin"]
    return pd.concat([log, first.assign(query="browser plugin", time=first["time"] + pd.Timedelta(minutes=1))])


@cache
def fitted(name="tum"):
    corpus = qz.prepare(qz.read_log(people_log(), session_column="session"))
    return qz.fit(NAMED[name][0](4), corpus, engine=qz.Gibbs(sweeps=40))
