import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from queryzoo.grouping.group import MOST_CHARACTERS, MOST_RESULTS, group, warm_up
from queryzoo.inference import driver
from queryzoo.zoo.errors import QueryzooError

METHODS = ["graph", "paper"]
JAGUAR = [
    {"title": "Jaguar sports cars", "snippet": "Dealers sell luxury sports cars with new engines."},
    {"title": "Used Jaguar sports cars", "snippet": "Compare dealers, prices and engines."},
    {"title": "Jaguar review", "snippet": "Luxury <b>sports cars</b> &amp; their prices."},
    {"title": "Jaguar dealers", "snippet": "Test luxury sports cars near you."},
    {"title": "Jaguar, King of the Jungle", "snippet": "Predators that hunt in rainforests."},
    {"title": "King of the Jungle", "snippet": "Jaguars are spotted predators of the rainforests."},
    {"title": "The jaguar: King of the Jungle", "snippet": "How spotted predators hunt."},
    {"title": "Jaguar", "snippet": "An electric guitar."},
]


def planted(size, subjects, words=16, seed=0):
    """Texts that are half their subject's words and half everybody's, both by Zipf's law."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(subjects, size=size)

    def drawn(vocabulary):
        weights = 1 / np.arange(1, vocabulary + 1)
        return rng.choice(vocabulary, (size, words // 2), p=weights / weights.sum())

    texts = [
        " ".join(rng.permutation([*(f"s{subject}w{word}" for word in own), *(f"common{word}" for word in common)]))
        for subject, own, common in zip(truth, drawn(40), drawn(500), strict=True)
    ]
    return texts, truth


def test_senses_are_told_apart_and_named_as_they_were_written():
    found = group(JAGUAR, "jaguar")
    assert found.labels == (0, 0, 0, 0, 1, 1, 1, -1)
    assert [each.label for each in found.groups] == ["Luxury sports cars", "King of the Jungle"]
    assert {"luxury sports cars", "dealers", "engines"} <= set(found.groups[0].keywords)
    assert {"predators", "rainforests"} <= set(found.groups[1].keywords)
    assert re.match(r" +4  Luxury sports cars: luxury sports cars, .*\n +3  King.*\n +1  Other$", str(found))
    assert json.loads(json.dumps(found.to_dict())) == found.to_dict()


@pytest.mark.parametrize(
    ("size", "subjects", "words"), [(100, 1, 16), (100, 3, 16), (120, 7, 16), (100, 5, 100), (500, 10, 16)]
)
def test_the_number_of_planted_subjects_is_found(size, subjects, words):
    texts, truth = planted(size, subjects, words)
    found = group(texts)
    assert found.converged
    assert len(found.groups) == subjects
    assert adjusted_rand_score(truth, found.labels) > 0.9


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [1, 2, 4, 6])
def test_the_number_of_groups_can_be_given(method, count):
    assert len(group(planted(100, 4)[0], method=method, groups=count).groups) == count


def test_stray_pairs_do_not_take_the_groups_that_were_asked_for():
    texts, truth = planted(60, 2)
    found = group([*texts, "alpha beta", "alpha gamma", "delta zeta", "delta theta"], groups=2)
    assert adjusted_rand_score(truth, found.labels[:60]) > 0.9
    assert found.labels[60:] == (-1,) * 4


def test_a_result_between_groups_scores_lower_and_a_weakly_tied_one_is_left_out():
    found = group(["red apple pie"] * 6 + ["fast motor boat"] * 6 + ["red apple boat"])
    assert 0 < found.scores[12] < found.scores[0] <= 1
    assert found.groups[0].members[-1] == 12
    found = group(["red apple pie"] * 30 + ["red apple pie crust"] * 2 + ["fast motor boat"] * 6 + ["crust"])
    assert found.other == (38,)


@pytest.mark.parametrize("method", METHODS)
def test_order_makes_no_difference(method):
    texts = planted(90, 5, words=6)[0]
    texts += texts[:10]
    order = np.random.default_rng(0).permutation(100)
    first, second = group(texts, method=method, groups=5), group([texts[i] for i in order], method=method, groups=5)
    assert second.labels == tuple(first.labels[i] for i in order)
    assert second.scores == tuple(first.scores[i] for i in order)
    assert [each.keywords for each in second.groups] == [each.keywords for each in first.groups]
    assert first.labels[:10] == first.labels[90:]


@pytest.mark.parametrize(
    ("results", "labels"),
    [
        ([], ()),
        (["one result"], (-1,)),
        (["", {}, {"title": None, "snippet": float("nan")}, {"snippet": float("nan")}], (-1,) * 4),
        (["the and of", "the and of"], (-1, -1)),
        (["same words"] * 5, (0,) * 5),
        (["same words"] * 450, (0,) * 450),
        (["red apple"] * 3 + ["motor boat"] * 2 + [""], (0, 0, 0, 1, 1, -1)),
        ([{"title": ["red", "apple"]}, {"title": 451, "snippet": "apples"}], (0, 0)),
    ],
)
def test_degenerate_lists(results, labels):
    assert group(results).labels == labels


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.lists(st.sampled_from(["cat", "Cats", "dog", "the", "42", "x", ",", "猫", "é"]), max_size=5)),
    st.sampled_from(["", "cat", "the dog"]),
    st.sampled_from(METHODS),
    st.sampled_from([None, 1, 3]),
)
def test_any_list_is_partitioned(results, query, method, count):
    found = group([" ".join(words) for words in results], query, method=method, groups=count)
    for label, members in [*enumerate(each.members for each in found.groups), (-1, found.other)]:
        assert sorted(members) == [i for i in range(len(results)) if found.labels[i] == label]
        scores = [found.scores[i] for i in members]
        assert scores == sorted(scores, reverse=True)
    sizes = [len(each.members) for each in found.groups]
    assert sizes == sorted(sizes, reverse=True)
    assert all(0 <= score <= 1 for score in found.scores)
    assert all(each.label for each in found.groups)


@pytest.mark.parametrize(
    ("language", "texts", "keyword"),
    [
        ("de", "Die Häuser am Fluss|Häuser und Gärten|Das Haus|Die Katze schläft|Katzen und Mäuse", "häuser"),
        ("ru", "Новые машины и цены|Машины в салоне|Ремонт машин|Кошка и мышь|Кошки в лесу", "машины"),
        ("hi", "किताबें और लेखक|किताबें पढ़ना|किताब की दुकान|क्रिकेट का मैच|क्रिकेट और खिलाड़ी", "किताबें"),
        ("zh", "苹果手机的价格|新款苹果手机发布|苹果手机维修|水果的营养|水果的种植", "苹果手机"),
    ],
)
def test_other_languages(language, texts, keyword):
    found = group(texts.split("|"), language=language)
    assert found.labels == (0, 0, 0, 1, 1)
    assert found.groups[0].keywords[0] == keyword


@pytest.mark.parametrize("texts", [[""] * 90, ["same words"] * 90, planted(90, 1)[0]], ids=["none", "same", "noise"])
def test_embeddings_group_what_words_cannot(texts):
    rng, truth = np.random.default_rng(0), np.arange(90) % 3
    embeddings = 5 + rng.normal(size=(3, 32))[truth] + 0.5 * rng.normal(size=(90, 32))
    assert adjusted_rand_score(truth, group(texts, embeddings=embeddings).labels) == 1


def test_a_warm_server_compiles_nothing_and_can_use_threads():
    warm_up(200)
    compiled = driver.compiled_loop("cpu")._cache_size()
    lists = [planted(size, subjects)[0] for size, subjects in [(7, 2), (64, 3), (100, 9), (300, 5)]]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(group, lists)) == list(map(group, lists))
    assert driver.compiled_loop("cpu")._cache_size() == compiled


@pytest.mark.parametrize(
    ("results", "options", "cause"),
    [
        ("one string", {}, "list of results"),
        ([3], {}, "Each result"),
        ([{"name": "a", "body": "b"}], {}, "Rename"),
        (["a"] * (MOST_RESULTS + 1), {}, "20,000 results"),
        (["a" * 10_000] * (MOST_CHARACTERS // 10_000 + 1), {}, "characters"),
        (JAGUAR, {"method": "lingo"}, "'graph' or 'paper'"),
        (JAGUAR, {"groups": 0}, "from 1 to"),
        (JAGUAR, {"language": "klingon"}, "not known"),
        (JAGUAR, {"embeddings": np.ones((3, 2))}, "3 embeddings for 8"),
        (JAGUAR, {"embeddings": np.full((8, 2), np.nan)}, "finite"),
        (JAGUAR, {"embeddings": np.ones((8, 2)), "method": "paper"}, "words alone"),
    ],
)
def test_bad_input_is_refused(results, options, cause):
    with pytest.raises(QueryzooError, match=cause):
        group(results, **options)


@pytest.mark.parametrize("value", [0.0, 0.1])
def test_embeddings_that_are_all_equal_change_nothing(value):
    assert group(JAGUAR, "jaguar", embeddings=np.full((8, 4), value)) == group(JAGUAR, "jaguar")


def test_keywords_do_not_overlap_or_cut_a_name():
    musical = [f"A musical: Elton John and Tim Rice, {word}" for word in ("staged", "sung", "toured", "revived")]
    opera = [f"An opera of Giuseppe Verdi, {word}" for word in ("composed", "conducted", "recorded", "premiered")]
    found = group(musical + opera)
    assert {"elton john", "tim rice"} <= set(found.groups[found.labels[0]].keywords)
