"""The ranking's arithmetic and its measurement, against plain Python and SciPy."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from personal.people import fitted
from scipy import optimize, special

from queryzoo.eval.ranking import ranking
from queryzoo.inference.links import Links
from queryzoo.inference.logit import CONFIDENCE, Candidates, learn_weights
from queryzoo.personal.spelling import Prefixes, spelling_of
from queryzoo.topics.scoring import as_corpus


def test_links_count_pairs():
    key, value = np.random.default_rng(0).integers(-1, 6, (2, 200), dtype=np.int32)
    links, counts = Links.of(key, value), Counter(zip(key, value, strict=True))
    for k in range(7):
        assert links.under(k).read(np.arange(7)).tolist() == [counts[k, v] for v in range(7)]
    assert links.latest.tolist() == [
        np.flatnonzero((key == k) & (value == v))[-1] for k, v in zip(*links[:2], strict=True)
    ]
    assert not len(links.under(-1).value)


def test_the_weights_maximise_the_posterior():
    rng, start = np.random.default_rng(0), np.array([5.0, 5.0, 0.0])
    offered = [Candidates(np.arange(size), rng.normal(size=(size, 3))) for size in rng.integers(1, 9, 300)]
    chosen = [np.argmax(each.features @ [2, -1, 0] + rng.gumbel(size=len(each.value))) for each in offered]

    def loss(weights):
        fits = (special.log_softmax(each.features @ weights)[c] for each, c in zip(offered, chosen, strict=True))
        return CONFIDENCE / 2 * np.sum((weights - start) ** 2) - sum(fits)

    assert learn_weights(offered, chosen, start) == pytest.approx(optimize.minimize(loss, np.zeros(3)).x, abs=1e-3)


def test_spans_hold_the_queries_with_a_prefix():
    queries = ["b", "ab c", "Ab", "abc", "éa", "猫", "猫 a", "abcdefg", "abcdez"]
    prefixes = Prefixes(pa.array(queries))
    order = prefixes.spelling.order
    for place, query in enumerate(queries[i].lower() for i in order):
        for letters in range(min(len(query), 5) + 1):
            expected = {i for i, other in enumerate(queries) if other.lower().startswith(query[:letters])}
            assert set(order[slice(*prefixes.spelling.span(place, letters))]) == expected
            assert set(order[slice(*prefixes.span(query[:letters]))]) == expected
    assert [prefixes.find(query) for query in ("AB", "ab  C", "a")] == [2, 1, -1]


def figures(rows):
    model, log = fitted(), pd.DataFrame(rows, columns=["user", "query", "url"])
    held_out = as_corpus(model, log.assign(session=range(len(log)), time="2026-05-01 10:00:00")).arrays
    named = np.array(model.corpus.users.to_pylist()) != ""
    return ranking(model.posterior, held_out, spelling_of(model.corpus.vocabularies["query"]), named)


def test_reciprocal_ranks_of_clicks():
    found = figures(
        [
            ("coder5", "flash", "https://adobe.example/"),  # The graph is split evenly, and they clicked before.
            ("fan1", "flash", "https://comics.example/"),  # They never asked.
            ("fan1", "comics villains flash", "https://comics.example/"),  # Nobody asked.
            ("fan1", "flash", "https://unseen.example/"),
        ]
    )
    assert found["click_mrr_click_graph"] == (1 + 1 / 2) / 4
    assert found["click_mrr_last_click"] == 1 / 4
    assert found["click_mrr"] == 3 / 4


def test_reciprocal_ranks_of_completions():
    found = figures([("coder1", "browser plugin", None), ("coder1", "fourth wall", None), ("fan1", "unseen", None)])
    assert found["completion_mrr"] == found["completion_mrr_most_popular"] == 1 / 3
    assert "click_mrr" not in found and "next_query_mrr" not in found
