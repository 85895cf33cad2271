"""A simulated log of any size, with the long tails of a web search engine's.

    python benchmarks/long_tails.py ROWS OUT.tsv

Terms, URLs, queries, users' activity and session lengths all follow power laws, in about the proportions of the AOL
log: 55 rows a user, a distinct query for every three or four rows, and a click on half of the rows.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

TOPICS = 200
PART = 2_000_000  # Rows made at a time.
SYLLABLES = pa.array([consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"])


def hashed(values: NDArray, salt: int) -> NDArray:
    """A uniform number that depends on the value alone, so that a query has the same words wherever it occurs."""
    bits = values.astype(np.uint64) + np.uint64(salt * 0x9E3779B97F4A7C15 % 2**64)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ bits >> np.uint64(29)) * np.uint64(factor)
    return (bits >> np.uint64(11)) / 2**53


def power_law(uniform: NDArray, size: int, exponent: float) -> NDArray:
    return ((1 + uniform * ((size + 1) ** (1 - exponent) - 1)) ** (1 / (1 - exponent))).astype(np.int64) - 1


def spelled(number: NDArray) -> pa.Array:
    word = (hashed(number, 0) * len(SYLLABLES) ** 4).astype(np.int64)
    parts = (SYLLABLES.take(word // len(SYLLABLES) ** place % len(SYLLABLES)) for place in range(4))
    return pc.binary_join_element_wise(*parts, "")


def part(rows: int, first_user: int, total: int, rng: np.random.Generator) -> pa.Table:
    session = np.repeat(np.arange(rows), np.minimum(rng.zipf(2.3, rows), 300))[:rows]
    sessions, turn = session[-1] + 1, np.arange(rows) - np.searchsorted(session, session)
    activity = rng.lognormal(0, 1.2, max(rows // 55, 1))
    user = first_user + rng.choice(len(activity), sessions, p=activity / activity.sum())
    topic = power_law(hashed(user * 8 + power_law(rng.random(sessions), 8, 1.1), 1), TOPICS, 0.6)
    # A third of the sessions return to one of the user's own few needs.
    choice = np.where(rng.random(sessions) < 0.33, hashed(user * TOPICS + topic, 2), rng.random(sessions))
    need, topic = (power_law(choice, total // 100 + 10, 0.95) * TOPICS + topic)[session], topic[session]

    def word(key: NDArray, place: int) -> pa.Array:
        rank = power_law(hashed(key, 10 + place), total // 1000 + 1000, 1.35)
        return spelled(np.where(hashed(key, 20 + place) < 0.25, rank * TOPICS, rank * TOPICS + topic))

    wording = need * 300 + turn // 2  # Every second row asks for the next page or clicks again.
    more = [pc.if_else(hashed(wording, 30 + n) < 0.6 / n, word(wording, n), None) for n in range(1, 5)]
    result = need * 8 + power_law(rng.random(rows), 8, 1.8)
    site = power_law(hashed(result, 40), total // 1000 + 1000, 1.2) * TOPICS + topic
    start = np.datetime64("2026-03-01", "s") + (rng.beta(1 + topic % 3, 1 + topic % 2) * 92 * 86_400).astype(int)
    columns = {
        "user": user[session],
        "query": pc.binary_join_element_wise(word(need, 0), *more, " ", null_handling="skip"),
        "time": start[np.arange(rows) - turn] + 45 * turn,
        "url": pc.if_else(
            rng.random(rows) < 0.54, pc.binary_join_element_wise("http://", spelled(site), ".example", ""), None
        ),
    }
    return pa.table(columns)


def parts(rows: int, seed: int = 0) -> Iterator[pa.Table]:
    rng = np.random.default_rng(seed)
    return (part(min(PART, rows - first), first // 55, rows, rng) for first in range(0, rows, PART))


def write(rows: int, path: Path, seed: int = 0) -> Path:
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with path.open("wb") as file:
        file.write(b"user\tquery\ttime\turl\n")
        for table in parts(rows, seed):
            csv.write_csv(table, file, options)
    return path


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    write(int(sys.argv[1]), Path(sys.argv[2]))
