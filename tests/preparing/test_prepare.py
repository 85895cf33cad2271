import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from preparing.logs import DAY, ROWS, START, check_invariants, make_log, spell

from queryzoo.logs.corpus import Corpus, Preparation
from queryzoo.logs.prepare import extend, prepare, prepare_like
from queryzoo.zoo.errors import QueryzooError

EXACT = {"tokenizer": "whitespace", "stopwords": "none", "min_count": 1}


def like(corpus, log):
    return prepare_like(log, preparation=corpus.preparation, users=corpus.users, vocabularies=corpus.vocabularies)


def rebuilt(corpus):
    preparation = Preparation.from_json(json.loads(json.dumps(corpus.preparation.to_json())))
    return Corpus(corpus.arrays, corpus.users, corpus.session_ids, corpus.vocabularies, preparation)


def people(count=5):
    return [(f"u{user}", f"garden hose {n}", n * n * 977 + user, None) for user in range(count) for n in range(6)]


def test_a_session_counts_each_query_once_and_every_click():
    log = make_log(
        [
            ("ann", "Red Shoes", 0, "http://www.a.com/x"),
            ("ann", "Red Shoes", 0, "https://b.com"),
            ("ann", "red  shoes", 40, "http://a.com/y"),
            ("ann", "red shoes for the winter", 90, None),
            ("ann", "tax return", 5 * DAY, None),
        ]
    )
    assert spell(prepare(log)) == [
        (
            "ann",
            [
                ("red shoes", 0, ["red", "shoes"], ["a.com", "a.com", "b.com"]),
                ("red shoes for the winter", 90, ["red", "shoes", "winter"], []),
            ],
        ),
        ("ann", [("tax return", 5 * DAY, ["tax", "return"], [])]),
    ]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(ROWS, st.randoms(use_true_random=False), st.booleans())
def test_row_order_changes_nothing_and_every_row_is_accounted_for(rows, random, given_ids):
    rows = [row[: 4 + given_ids] for row in [*rows, ("zed", "anchor", 0, None, "s")]]
    corpus, shuffled = prepare(make_log(rows)), prepare(make_log(random.sample(rows, len(rows))))
    check_invariants(corpus)
    assert spell(corpus) == spell(shuffled)
    assert (corpus.session_ids, corpus.vocabularies) == (shuffled.session_ids, shuffled.vocabularies)
    assert (corpus.origin.row_search >= 0).sum() + sum(corpus.dropped.values()) == len(rows)


def test_exact_tokens_follow_given_ids_within_each_user():
    rows = [("a", "The C++ the", 9, None, "1"), ("b", "the", 0, None, "1"), ("a", "x", 5, None, "2")]
    corpus = prepare(make_log([*rows, ("a", "the C++", 0, None, "1"), rows[0]]), **EXACT)
    terms = [(user, [term for search in searches for term in search[2]]) for user, searches in spell(corpus)]
    assert terms == [("a", ["the", "C++", "The", "C++", "the"]), ("a", ["x"]), ("b", ["the"])]
    assert corpus.session_ids.to_pylist() == ["1", "2", "1"]


def test_rare_values_leave_but_their_clicks_are_still_counted():
    rows = [("a", "tea cup", 0, "x.com"), ("b", "tea", 0, "x.com"), ("b", "tea", 0, "y.com"), ("c", "mug", 0, None)]
    corpus = prepare(make_log(rows), min_count=2)
    assert [corpus.vocabularies[name].to_pylist() for name in ("term", "url")] == [["tea"], ["x.com"]]
    assert corpus.arrays.search_clicks.tolist() == [1, 2]
    assert corpus.dropped == {"only stop words or rare terms": 1}


@pytest.mark.parametrize(
    "times",
    [np.arange(400) ** 1.2, np.arange(150) * 120, np.cumsum(np.random.default_rng(0).uniform(60, 1800, 200))],
    ids=["fast", "even", "restless"],
)
def test_robots_are_set_aside_but_still_scored(times):
    log = make_log(people() + [("bot", f"ping{n}", int(time), None) for n, time in enumerate(times)])
    corpus = prepare(log, **EXACT)
    assert corpus.dropped == {"robot": len(times)}
    assert "ping7" in corpus.vocabularies["term"].to_pylist()
    assert "ping7" not in prepare(log).vocabularies["term"].to_pylist()
    assert "bot" not in corpus.users.to_pylist()
    assert "bot" in like(corpus, log).session_users().to_pylist()
    assert not prepare(log, keep_robots=True).dropped


def test_heavy_users_shared_placeholders_and_batch_times_are_no_robots():
    random = np.random.default_rng(0)
    heavy = [("ann", "tea", day * DAY + int(t), None) for day in range(9) for t in random.uniform(0, DAY / 2, 250)]
    guests = [("anonymous", "tea", second, None) for second in range(2000)]
    corpus = prepare(make_log(people() + heavy + guests))
    assert not corpus.dropped
    assert set(corpus.users.to_pylist()) == {"", "ann", *(row[0] for row in people())}
    assert not prepare(make_log([(user, "tea", 60 * n, None) for user in "abc" for n in range(200)])).dropped


@pytest.mark.parametrize("stray", [-START, -400 * DAY, 9000 * DAY])
def test_a_stray_date_loses_its_time_only(stray):
    corpus = prepare(make_log([*people(), ("u0", "clock", stray, None)]))
    assert np.ptp(corpus.arrays.measures["time"].value) < DAY
    assert len(corpus.arrays.measures["time"].value) == corpus.arrays.searches - 1 == 30
    assert "stray date" in corpus.summary()


def test_two_periods_are_not_stray():
    later = [(user, query, time + 400 * DAY, url) for user, query, time, url in people(1)]
    assert len(prepare(make_log(people() + later)).arrays.measures["time"].value) == 36


def test_a_log_of_queries_alone_says_what_is_left_out():
    corpus = prepare(make_log([("tea",), ("tea",), ("coffee",)], ["query"]))
    assert (corpus.arrays.users, corpus.arrays.sessions) == (3, 3)
    assert all(f"no {what}" in corpus.summary() for what in ("user ids", "times", "clicks"))
    assert like(corpus, ["tea"]).arrays.session_user.tolist() == [-1]


def test_documents_keep_their_order_and_ids():
    corpus = prepare(["", *(f"Word{n}" for n in range(12))])
    assert corpus.session_ids.to_pylist() == [str(n) for n in range(1, 13)]
    assert [searches[0][2] for _, searches in spell(corpus)] == [[f"word{n}"] for n in range(12)]
    assert spell(prepare([["New York", "C#"]]))[0][1][0][2] == ["New_York", "C#"]


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        ([], {}, "no rows"),
        (["the", ""], {}, "--stopwords none"),
        (["tea"], {"method": "magic"}, "similarity, timeout"),
        (["tea"], {"timeout": 0}, "above 0"),
        (["tea"], {"min_count": 0}, "1 or more"),
        (["tea"], {"language": "klingon"}, "not known"),
        (["tea"], {"stopwords": "missing.txt"}, "does not exist"),
        (["tea"], {"method": "timeout", "synonyms": [["a", "b"]]}, "--method reformulation"),
        (make_log(people()), {"method": "column"}, "--session-column"),
    ],
)
def test_bad_input_names_the_fix(log, options, message):
    with pytest.raises(QueryzooError, match=message):
        prepare(log, **options)


def test_further_columns():
    rows = [("a", "tea", 0, "phone", "2"), ("a", "tea", 5, "phone", "4"), ("a", "tea", 9, "desk", None)]
    rows += [("b", "the", 0, "tv", "9"), ("c", "mug", 0, None, None)]
    names = ["user", "query", "time", "Device", "price"]
    corpus = prepare(make_log(rows, names)).with_columns(["device"], ["PRICE"])
    assert corpus.vocabularies["device"].to_pylist() == ["desk", "phone"]
    assert [part.tolist() for part in corpus.arrays.columns["device"][:2]] == [[0, 0], [0, 1]]
    assert [part.tolist() for part in corpus.arrays.measures["PRICE"]] == [[0], [3.0]]
    later = make_log([("a", "tea", 9 * DAY, "watch", "7")], names)
    assert like(corpus, later).unknown["device"] == 1
    extended, _ = extend(rebuilt(corpus), later)
    assert extended.vocabularies["device"].to_pylist() == ["desk", "phone", "watch"]
    assert extended.arrays.measures["PRICE"].value.tolist() == [3, 7]
    with pytest.raises(QueryzooError, match="user, query, time, Device, price"):
        corpus.with_columns(["country"])
    with pytest.raises(QueryzooError, match="must hold numbers"):
        corpus.with_columns(numbers=["device"])


def test_scoring_keeps_every_session_and_the_models_ids():
    corpus = prepare(make_log([("a", "tea", 0, "x.com"), ("b", "green tea", 0, None)]))
    scored = like(
        corpus, make_log([("b", "Green coffee", 0, "y.com"), ("new", None, 0, None), ("new", "of", DAY, None)])
    )
    assert scored.arrays.session_user.tolist() == [1, -1, -1]
    assert spell(scored) == [
        ("b", [(None, 0, ["green"], [])]),
        ("new", [(None, 0, [], [])]),
        ("new", [(None, DAY, [], [])]),
    ]
    assert scored.unknown == {"term": 1, "query": 2, "url": 1}
    assert like(corpus, make_log([], ["user", "query", "time"])).arrays.sessions == 0


def test_settings_survive_json_without_their_files(tmp_path):
    (synonyms := tmp_path / "synonyms.txt").write_text("# furniture\nSofa, couch\n")
    (stopwords := tmp_path / "stop.txt").write_text("Garden\r\n", encoding="utf-16")
    corpus = prepare(make_log(people()), synonyms=synonyms, stopwords=stopwords)
    expected = Preparation(method="reformulation", synonyms=(("sofa", "couch"),), stopwords=("garden",))
    assert rebuilt(corpus).preparation == corpus.preparation == expected


@settings(derandomize=True, max_examples=60, deadline=None)
@given(ROWS, ROWS, st.booleans())
def test_extending_keeps_ids_and_adds_nothing_twice(first, second, given_ids):
    def log(rows, shift):
        rows = [*rows, ("zed", "anchor", 0, "a.com", "s")]
        return make_log([(u, q, t + shift, *rest)[: 4 + given_ids] for u, q, t, *rest in rows if t is not None])

    old, later = prepare(log(first, 0)), log(second, 9 * DAY)
    merged, position = extend(rebuilt(old), later)
    check_invariants(merged)
    assert [spell(merged)[i] for i in position] == spell(old)
    assert merged.arrays.session_user[position].tolist() == old.arrays.session_user.tolist()
    assert all(merged.vocabularies[name][: len(names)] == names for name, names in old.vocabularies.items())
    assert merged.arrays.searches == old.arrays.searches + prepare(later).arrays.searches
    assert spell(extend(rebuilt(merged), later)[0]) == spell(merged)


@pytest.mark.parametrize("given_ids", [False, True])
def test_overlapping_exports_give_the_whole_log(given_ids):
    rows = [
        ("a", "red shoes", 0, "x.com", "1"),
        ("a", "red shoes", 30, "y.com", "1"),
        ("a", "red boots", 60, None, "1"),
        ("a", "red boots", 70, "z.com", "1"),
        ("a", "red boots sale", 90, None, "1"),
        ("a", "red shoes", 3 * DAY, None, "2"),
        ("b", "red shoes", 10, None, "1"),
    ]
    rows = [row[: 4 + given_ids] for row in rows]
    merged, position = extend(rebuilt(prepare(make_log(rows[:3]))), make_log(rows[1:]))
    assert spell(merged) == spell(prepare(make_log(rows)))
    assert position.tolist() == [0]


def test_extending_a_corpus_without_times():
    corpus = prepare(make_log([("a", "tea")], ["user", "query"]))
    merged, _ = extend(corpus, make_log([("a", "tea"), ("a", "mug")], ["user", "query"]))
    assert (merged.arrays.sessions, merged.dropped) == (2, {"already in the corpus": 1})
    assert extend(prepare(["tea"]), ["tea"])[0].arrays.users == 2


def test_one_enormous_query_and_one_enormous_history():
    rows = [("a", "word " * 100_000, 0, None), ("a", "x-" * 100_000, 1, None)]
    corpus = prepare(make_log(rows + [("b", "tea", n * DAY // 2 + n, None) for n in range(100_000)]), min_count=1)
    assert corpus.arrays.sessions == 100_002
    assert corpus.arrays.lengths("term").max() == 100_000


def test_preparing_imports_nothing_heavy(tmp_path):
    (path := tmp_path / "log.csv").write_text("user,query,time,url\na,Café c++,2024-01-01 10:00:00,http://a.com/x\n")
    code = f"import sys, queryzoo.logs.prepare as p; p.prepare({str(path)!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    assert not {"pandas", "scipy", "duckdb", "jax", "rjieba", "icu4py"} & set(modules)
