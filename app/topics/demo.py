"""A readable, simulated query log: a year of an outdoor shop's search box."""

import tomllib
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from queryzoo.zoo.categorical import draw_rows
from queryzoo.zoo.checks import check_count

YEAR = pd.Timestamp("2026-01-01", tz="UTC")
DAYS = 365


def needs() -> dict[str, dict[str, Any]]:
    return tomllib.loads((files("queryzoo.topics") / "assets/demo.toml").read_text("utf-8"))


def demo_log(users: int = 800, sessions: int = 12_000, seed: int = 0) -> pd.DataFrame:
    """A simulated log with the columns user, query, time, url and device, and the planted `need`.

    Each user has a few interests and favourite things, and may reformulate a query. No real person is in it.
    """
    check_count("The number of users", users)
    check_count("The number of sessions", sessions)
    rng, by_name = np.random.default_rng(seed), needs()
    themes = list(by_name.values())
    user = draw_rows(rng, rng.lognormal(0, 0.8, (1, users)), np.zeros(sessions, int))
    need = draw_rows(rng, rng.dirichlet(np.full(len(themes), 0.25), users), user)
    start = draw_rows(rng, np.stack([_season(theme) for theme in themes]), need) * 86_400.0
    start += rng.normal(15, 3.5, sessions) % 24 * 3600

    session = np.repeat(np.arange(sessions), rng.geometric(0.65, sessions))
    turn = np.arange(len(session)) - np.searchsorted(session, session)
    user, need = user[session], need[session]
    # Half of the sessions are about the user's own favourite thing, in their own words.
    taste = np.where(
        rng.random((sessions, 1)) < 0.5, rng.random((users, 2))[user[turn == 0]], rng.random((sessions, 2))
    )
    thing = _pick([theme["things"] for theme in themes], need, taste[session, 0])
    word = _pick([theme["words"] for theme in themes], need, np.where(turn, rng.random(len(turn)), taste[session, 1]))
    query = thing.where(rng.random(len(session)) < 0.25, word + " " + thing)
    page = "https://shop.example/" + pd.Series(np.array(list(by_name))[need]) + "/" + thing.str.replace(" ", "-")
    log = {
        "user": "visitor" + pd.Series(user).astype(str),
        "query": query,
        "time": YEAR + pd.to_timedelta(np.round(start[session] + 40 * turn), unit="s"),
        "url": page.where(rng.random(len(session)) < np.array([theme["clicks"] for theme in themes])[need]),
        "device": np.where(rng.random(sessions)[session] < 0.2 + 0.6 * need / len(themes), "phone", "desktop"),
        "need": np.array(list(by_name))[need],
    }
    return pd.DataFrame(log).sort_values(["time", "user"], ignore_index=True)


def _season(theme: dict[str, Any]) -> NDArray:
    month = 1 + 12 * np.arange(DAYS) / DAYS
    bump = np.exp(-0.5 * ((month - theme.get("peak", 6)) / theme.get("width", np.inf)) ** 2)
    return (0.03 + bump) * np.exp(theme.get("trend", 0) * month / 12)


def _pick(choices: list[list[str]], need: NDArray, uniform: NDArray) -> pd.Series:
    """One of each need's choices, with the first ones the most popular."""
    lengths = np.array([len(each) for each in choices])
    index = (np.cumsum(lengths) - lengths)[need] + (uniform**1.6 * lengths[need]).astype(int)
    return pd.Series(np.concatenate(choices)[index])
