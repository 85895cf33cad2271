import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import queryzoo as qz

MARKUP = '</script><img/src=x/onerror="alert(1)">'
FORMULA = '=hyperlink("x")'


def searches(users, query, url=None, times=1):
    rows = [(user, query, url) for user in users for _ in range(times)]
    table = pd.DataFrame(rows, columns=["user", "query", "url"])
    return table.assign(time=pd.date_range("2026-02-01", "2026-11-01", len(table), tz="UTC").round("s"), need=query)


@pytest.fixture(scope="session")
def log():
    """The demo's log, with searches on either side of the privacy threshold."""
    crowd = [f"visitor{number}" for number in range(60)]
    extra = [
        searches(crowd[:4], "tent fourterm", "https://shop.example/fourpage", times=30).assign(need="tents"),
        searches(crowd[:5], "tent fiveterm", "https://shop.example/fivepage", times=30).assign(need="tents"),
        searches(crowd[:4], "tarp tent dome bivy", times=30).assign(need="tents"),
        searches([None], "tent namelessterm", times=60).assign(need="tents"),
        searches(["loner"], "confession lawyer", times=200).assign(need="loner"),
        searches(crowd[:9], "confession lawyer").assign(need="loner"),
        searches(crowd, f"{FORMULA} {FORMULA} {MARKUP} {'w' * 200}", "javascript:alert(2)", times=2).assign(need="odd"),
    ]
    return pd.concat([qz.demo_log(300, 4000), *extra], ignore_index=True).rename_axis("session").reset_index()


@pytest.fixture(scope="session")
def topic_of(log):
    return {need: topic for topic, need in enumerate(sorted(set(log["need"])))}


@pytest.fixture(scope="session")
def fitted(log, topic_of):
    """A model whose topics are the planted needs, so that no test depends on the luck of a fit. The last is unused."""
    read = qz.read_log(log.drop(columns="need"), session_column="session")
    corpus = qz.prepare(read, tokenizer="whitespace", stopwords="none", min_count=1, clicks="url", keep_robots=True)
    model = qz.fit(qz.TUM(len(topic_of) + 1), corpus, qz.Gibbs(sweeps=8))
    planted = log["need"].map(topic_of).to_numpy(np.int16)[corpus.session_ids.to_pandas().astype(int)]
    corpus = replace(model.corpus, notes=("Read from /home/secretname/log.csv",))
    return qz.Fitted(corpus, replace(model.posterior, samples=planted[None]))


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """Writes a report, and returns its path and its embedded data."""

    def write(fitted, **options):
        qz.write_report(fitted, path := tmp_path_factory.mktemp("report") / "report.html", **options)
        return path, json.loads(re.search('"application/json">(.*?)</script>', path.read_text("utf-8"), re.S)[1])

    return write


@pytest.fixture(scope="session")
def shared(report, fitted):
    return report(fitted)


@pytest.fixture(scope="session")
def nameless(fitted):
    return replace(fitted, corpus=replace(fitted.corpus, users=pa.array([""] * len(fitted.corpus.users))))
