import math
import re
from itertools import pairwise

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from preparing.logs import ROWS, make_log

from queryzoo.cli.main import main
from queryzoo.logs import sessions
from queryzoo.logs.sessions import with_sessions

METHODS = st.sampled_from(["similarity", "timeout", "reformulation"])


def labels(rows, **options):
    return with_sessions(make_log(rows), **options)["session"].to_pylist()


def history(queries, gaps):
    return [("ann", query, sum(gaps[: n + 1]), None) for n, query in enumerate(queries)]


def plain_breaks(queries, gaps):
    """The similarity rule as the manual states it."""

    def likeness(a, b):
        x, y = ({f" {w} "[i : i + 3] for w in re.findall("[a-z]+", query) for i in range(len(w))} for query in (a, b))
        return 1 if a == b else len(x & y) / math.sqrt(max(len(x), 1) * max(len(y), 1))

    linked = set()
    for i in range(1, len(queries)):
        if likeness(queries[i - 1], queries[i]) >= 0.1 + 0.9 * gaps[i] / 43_200:
            linked.add(i)
        pause = gaps[i] + gaps[i - 1]
        if i > 1 and pause <= 3600 and likeness(queries[i - 2], queries[i]) >= 0.4 + 0.6 * pause / 43_200:
            linked |= {i - 1, i}
    return [i not in linked for i in range(1, len(queries))]


QUERY = st.lists(st.sampled_from(["red", "reds", "shoes", "tax", "taxi", "a", "?"]), min_size=1, max_size=3).map(
    " ".join
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(QUERY, st.sampled_from([1, 700, 3000, 20_000, 50_000])), min_size=1), st.integers(1, 9))
def test_similarity_equals_its_plain_statement_whatever_the_block(steps, block):
    queries, gaps = zip(*steps, strict=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sessions, "BLOCK", block)
        found = labels(history(queries, gaps))
    assert [a != b for a, b in pairwise(found)] == plain_breaks(queries, gaps)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(ROWS, METHODS, st.randoms(use_true_random=False))
def test_sessions_are_runs_of_one_user_whatever_the_order_or_the_other_users(rows, method, random):
    rows = [(user or "c", query, time or 0, url) for user, query, time, url, _ in [*rows, ("a", "x", 0, None, None)]]
    session = dict(zip(rows, labels(rows, method=method), strict=True))
    shuffled = random.sample(rows, len(rows))
    assert labels(shuffled, method=method) == [session[row] for row in shuffled]
    assert len(set(session.values())) == len({(row[0], label) for row, label in session.items()})
    assert all(session[a] <= session[b] for a in rows for b in rows if a[0] == b[0] and a[2] < b[2])
    assert all(session[a] == session[b] for a in rows for b in rows if a[:3] == b[:3])
    alone = [row for row in rows if row[0] == "a"]
    assert len({session[row] - label for row, label in zip(alone, labels(alone, method=method), strict=True)}) == 1


def test_similarity_in_chinese_and_between_addresses():
    assert labels(history(["北京大学", "大学招生", "天气预报"], [0, 60, 60])) == [1, 1, 2]
    assert labels(history(["www.ab.com", "www.xy.com"], [0, 60])) == [1, 2]


def test_timeout_is_in_minutes():
    assert labels(history(["a", "b", "b"], [0, 300, 301]), timeout=5) == [1, 1, 2]


@pytest.mark.parametrize(
    ("first", "second", "linked"),
    [
        ("green tea pot", "pot green tea", True),
        ("wal mart, tomatoes!", "walmart tomatoes", True),
        ("cheap red shoes", "red", True),
        ("http://www.example.org", "example.com", True),
        ("running over bridges", "run over bridge", True),
        ("personal computer", "pc", True),
        ("short dict", "shortened dictionary", True),
        ("is there spyware", "is there spywa", True),
        ("aquamarine", "marine", True),
        ("blue sofa", "blue couch", True),
        ("small tv", "small flat screen", True),
        ("reformualtion", "reformulation", True),
        ("молоко", "малако", True),
        ("молоко", "малака", False),
        ("北京大学", "南开大学", True),
        ("blue sofa", "blue whale", False),
        ("sofa", "tv", False),
        ("sofa", None, False),
        ("a", "?", False),
    ],
)
def test_reformulation_rules(first, second, linked):
    rows = history([first, second, first, first], [0, 60, 60, 1801])
    found = labels(rows, synonyms=[["sofa", "couch"], ["TV", "flat screen"]], language="en")
    assert found == ([1, 1, 1, 2] if linked else [1, 2, 3, 4])


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "log.csv"
    rows = ["b,tea,2024-01-02 10:00,1", "a,,2024-01-01 10:00,1", "b,tea,2024-01-01 10:00,1"]
    path.write_text("\n".join(["user,query,time,Session", *rows, ""]))
    return str(path)


@pytest.mark.parametrize(("options", "expected"), [([], "312"), (["--session-column", "session"], "212")])
def test_the_command_writes_every_row_in_order(path, options, expected):
    header, *rows = CliRunner().invoke(main, ["sessions", path, *options]).stdout.splitlines()
    assert header == "user,query,time,given_Session,session"
    with open(path) as file:
        assert rows == [f"{row},{n}" for row, n in zip(file.read().splitlines()[1:], expected, strict=True)]


def test_the_command_never_overwrites_its_input(path):
    assert "is an input" in CliRunner().invoke(main, ["sessions", path, "-o", path]).stderr


def test_inspect_shows_columns_settings_and_losses(path):
    shown = CliRunner().invoke(main, ["inspect", path, "--timeout", "5"]).stdout
    for part in ("not used: Session", "timeout after 5 minutes", "Dropped 1 row: empty query", "no clicks"):
        assert part in shown
