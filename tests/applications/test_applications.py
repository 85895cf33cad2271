import numpy as np
import pandas as pd
import pytest

import queryzoo as qz
from queryzoo.applications import communities as discovery
from queryzoo.applications.labels import url_labels, user_labels

SKI = {"ski", "snow", "piste", "lift"}


def test_communities_are_the_planted_ones_largest_first(fitted):
    found = qz.communities(fitted, 3)
    assert found.members["community"].tolist() == [0] * 20 + [1] * 15 + [2] * 10
    assert found.table["users"].tolist() == [20, 15, 10]
    assert found.mixes == pytest.approx(fitted.profiles().groupby(found.members["community"].to_numpy()).mean().values)
    assert set(found.described(fitted)["terms"][0].split()) == SKI


def test_users_beyond_the_sample_are_assigned(fitted, monkeypatch):
    monkeypatch.setattr(discovery, "CELLS", 1)
    monkeypatch.setattr(discovery, "MOST_COMMUNITIES", 10)
    assert qz.communities(fitted, 3).members["community"].tolist() == [0] * 20 + [1] * 15 + [2] * 10


@pytest.mark.parametrize("truth", [{"labels": "users.csv"}, {"url_categories": "urls.csv"}])
def test_communities_are_judged_beside_baselines(fitted, folder, truth):
    table = qz.evaluate_communities(fitted, **{key: folder / name for key, name in truth.items()})
    scores = table.set_index("method")["adjusted_rand"]
    assert scores.drop("random").to_dict() == {"tum": 1, "tf-idf": 1, "lsi": 1, "click graph": 1}
    assert abs(scores["random"]) < 0.1


@pytest.mark.parametrize("timed", [True, False])
def test_dates_fall_in_the_planted_fortnight(fitted, corpus, timed):
    model = fitted if timed else qz.fit(qz.LDA(3), corpus)
    table = qz.predict_dates(model, queries=["snow lift", "beach towel", "toy candle", "", "notes.csv"])
    assert table["predicted_time"].dt.day_of_year[:3].tolist() == pytest.approx([15, 180, 345], abs=8)
    assert table["terms"].tolist() == [2, 2, 2, 0, 0]


def test_date_errors_are_days_from_the_scored_prediction(fitted, planted):
    table = qz.predict_dates(fitted, planted)
    assert table["predicted_time"].equals(fitted.score(planted)["predicted_time"])
    for column, answer in {"days_off": table["predicted_time"], "median_days_off": planted["time"].median()}.items():
        assert np.allclose(table[column], (table["time"] - answer).abs() / pd.Timedelta(days=1), atol=1e-3)


def test_annotations_are_the_stated_shares(fitted, planted):
    def weights(source):
        return qz.annotate(fitted, "HTTP://www.Snow.example/other", top=99, source=source).set_index("term")["weight"]

    clicks = planted[planted["url"].str.contains("snow")]["query"].str.split().explode().value_counts(normalize=True)
    urls = fitted.values("url", 99).query("url == 'snow.example'").set_index("topic")["count"]
    terms = fitted.values("term", 99).pivot(index="topic", columns="term", values="share").loc[urls.index]
    topics = (urls / urls.sum()) @ terms.dropna(axis=1, how="all").fillna(0)
    assert weights("clicks").to_dict() == pytest.approx(clicks.to_dict(), abs=1e-5)
    assert weights("topics").to_dict() == pytest.approx(topics.to_dict(), abs=1e-5)
    assert weights("both").to_dict() == pytest.approx((topics.add(clicks, fill_value=0) / 2).to_dict(), abs=1e-5)


@pytest.mark.parametrize("source", ["both", "topics", "clicks"])
def test_queries_get_their_themes_urls_and_unknown_ones_an_empty_row(fitted, source):
    table = qz.annotate(fitted, queries=["unheard", "Lift piste snow unheard"], top=4, source=source)
    assert table["url"].isna().tolist() == [True] + [False] * 4
    assert set(table["url"][1:]) == {f"{word}.example" for word in SKI}
    assert table["weight"][1:].is_monotonic_decreasing


def test_rare_terms_and_urls_can_be_withheld(fitted):
    assert {"zygmunt", "private.example"} <= set(qz.annotate(fitted).to_numpy().ravel())
    for asked in ({}, {"queries": "ski zygmunt"}):
        assert "private.example" not in qz.annotate(fitted, min_users=2, **asked).to_csv()
    assert "zygmunt" not in qz.annotate(fitted, min_users=2).to_csv()
    assert qz.annotate(fitted, min_users=1000).empty
    assert qz.annotate(fitted, "unknown.example")["term"].isna().tolist() == [True]


def test_annotations_are_judged_beside_the_click_graph(fitted, folder):
    table = qz.evaluate_annotations(fitted, folder / "urls.csv", top=4).set_index("method")
    assert table["accuracy"].drop("commonest class").to_dict() == {"tum": 1, "tum + clicks": 1, "click graph": 1}
    assert table["accuracy"]["commonest class"] == 5 / 13


def test_rows_of_one_host_vote(corpus):
    given = {"ski.example/a": "A", "http://www.ski.example/b": "a", "ski.example/c": "b", "toy.example": "b"}
    ids, classes = url_labels(corpus, given | {"gift.example/a": "a", "gift.example/b": "b", "other.example": "c"})
    found = dict(zip(corpus.vocabularies["url"].take(ids).to_pylist(), classes, strict=True))
    assert found == {"ski.example": 0, "toy.example": 1}


def test_a_failed_look_up_is_no_label(corpus):
    ids, _ = user_labels(corpus, {"001": "EU", "002": "#N/A", "003": "NA", "004": "n/a"})
    assert corpus.users.take(ids).to_pylist() == ["001", "003"]


def test_an_accent_matches_however_it_is_encoded():
    corpus = qz.prepare(pd.DataFrame({"user": ["Jos\u00e9", "Zoe\u0308"], "query": ["red fox", "red hen"]}))
    assert user_labels(corpus, {"Jose\u0301": "a", "Zo\u00eb": "b"}).ids.tolist() == [0, 1]


def test_labels_as_a_spreadsheet_saves_them(corpus, tmp_path):
    (tmp_path / "a.csv").write_bytes(
        "Segments\r\n\r\nUser ID;Art\r\n001;été\r\n002;\r\n;\r\n003; x\r\n".encode("cp1252")
    )
    ids, classes = user_labels(corpus, tmp_path / "a.csv", "cp1252")
    assert (corpus.users.take(ids).to_pylist(), classes.tolist()) == (["001", "003"], [1, 0])


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        ("communities", {"count": 46}, "With 45 users"),
        ("evaluate_communities", {}, "either"),
        ("evaluate_communities", {"labels": {"1": "a", "2": "b"}}, "None of the 2 labelled users"),
        ("evaluate_communities", {"labels": {"001": "é", "002": "E\u0301"}}, "1 different labels"),
        ("evaluate_communities", {"labels": pd.DataFrame({"who": ["001"], "what": ["a"]})}, "header row"),
        ("evaluate_annotations", {"url_categories": {"ski.example": "a", "toy.example": "b"}}, "at least 10"),
        ("evaluate_annotations", {"url_categories": {"ski.example": " "}}, "no row with both"),
        ("annotate", {"urls": "a", "queries": "b"}, "not both"),
        ("annotate", {"urls": [1]}, "as text"),
        ("predict_dates", {}, "either"),
    ],
)
def test_refusals(fitted, call, options, message):
    with pytest.raises(qz.QueryzooError, match=message):
        getattr(qz, call)(fitted, **options)


def test_a_log_of_queries_alone():
    fitted = qz.fit(qz.LDA(2), ["red fox", "red hen", "blue fox"])
    assert qz.communities(fitted).table["users"].tolist() == [3]
    with pytest.raises(qz.QueryzooError, match="no clicks"):
        qz.annotate(fitted)
    with pytest.raises(qz.QueryzooError, match="no times"):
        qz.predict_dates(fitted, queries="fox")
