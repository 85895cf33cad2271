import numpy as np
import pandas as pd
import pytest

import queryzoo as qz

THEMES = {
    "ski": (["ski", "snow", "piste", "lift"], 15),
    "swim": (["swim", "beach", "towel", "surf"], 180),
    "gift": (["gift", "toy", "candle", "wrap"], 345),
}


@pytest.fixture(scope="session")
def planted():
    """Each user has one theme, and each theme its own words, hosts and fortnight."""
    rng, rows = np.random.default_rng(0), []
    for user, theme in enumerate(["ski"] * 20 + ["swim"] * 15 + ["gift"] * 10):
        words, day = THEMES[theme]
        for offset in rng.choice(14 * 12, 12, replace=False):
            time = pd.Timestamp("2025-01-01", tz="UTC") + pd.Timedelta(days=day - 7, hours=2 * offset)
            first, second = rng.choice(words, 2, replace=False)
            url = f"https://www.{first}.example/page"
            rows.append((f"{user:03}", f"{first} {second}", time, url, theme, str(len(rows))))
    rows += [("000", "ski zygmunt", rows[0][2], "https://private.example/", "ski", "rare")]
    return pd.DataFrame(rows, columns=["user", "query", "time", "url", "theme", "session"])


@pytest.fixture(scope="session")
def corpus(planted):
    return qz.prepare(qz.read_log(planted, session_column="session"))


@pytest.fixture(scope="session")
def fitted(corpus):
    return qz.fit(qz.TUM(6), corpus)


@pytest.fixture(scope="session")
def folder(fitted, planted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("applications")
    fitted.save(folder / "model")
    planted.to_csv(folder / "log.csv", index=False)
    for key, name in {"user": "label", "url": "category"}.items():
        labels = planted[[key, "theme"]].drop_duplicates().rename(columns={"theme": name})
        labels.to_csv(folder / f"{key}s.csv", index=False)
    return folder
