"""What a report, a notebook and an export give away."""

import json
from dataclasses import replace

import numpy as np
import pytest

import queryzoo as qz
from queryzoo.report import content
from queryzoo.report.notebook import notebook_html
from queryzoo.report.privacy import Screen

RARE = ["fourterm", "fourpage", "tarp tent dome bivy", "namelessterm", "confession"]
NEVER = ["visitor", "loner", "secretname"]


def found(words, text):
    return [word for word in words if word in text]


def test_a_shared_report_holds_only_what_five_people_used(shared):
    text = shared[0].read_text("utf-8")
    assert found([*RARE, *NEVER, "fiveterm", "fivepage", "Safe to share"], text) == [
        "fiveterm",
        "fivepage",
        "Safe to share",
    ]


def test_every_name_in_the_file_passes_a_count_made_from_the_log(shared, log):
    data = shared[1]
    rows = log.assign(term=log["query"].str.split(), url=log["url"].str.removeprefix("https://")).explode("term")
    listed = {"term": data["terms"]["names"]}
    for place, column in enumerate(data["lists"]):
        listed[column] = [name for topic in data["topics"] for name, _ in topic["lists"][place]]
    assert set(listed) == {"term", "query", "url"}
    for column, names in listed.items():
        assert rows.groupby(column)["user"].nunique()[names].min() == 5


def test_the_report_says_how_much_is_withheld(shared, log):
    people = log.assign(term=log["query"].str.split()).explode("term").groupby("term")["user"].nunique()
    text = shared[0].read_text("utf-8")
    assert f"{(people < 5).sum()} of {len(people)} terms" in text
    assert f"a few people&#39;s: 1 ({(log['need'] == 'loner').mean():.0%} of sessions)" in text


def test_an_internal_report_is_marked_and_still_names_nobody(report, fitted):
    text = report(fitted, min_users=1)[0].read_text("utf-8")
    assert found([*RARE, *NEVER, "Safe to share", "Internal report"], text) == [*RARE, "Internal report"]


def test_a_lowered_threshold_is_not_called_safe(report, fitted):
    text = report(fitted, min_users=4)[0].read_text("utf-8")
    assert found(["fourterm", "Safe to share", "check before sharing"], text) == ["fourterm", "check before sharing"]


@pytest.mark.parametrize(
    ("sessions", "shown"), [([3] * 5, True), ([3] * 4, False), ([7] + [1] * 6, False), ([9] * 4 + [1] * 3, False)]
)
def test_a_topic_of_a_few_people_is_withheld(fitted, sessions, shown):
    user, samples = fitted.corpus.arrays.session_user, np.zeros_like(fitted.posterior.samples)
    for busy, count in zip(np.argsort(-np.bincount(user)), sessions, strict=False):
        samples[0, np.flatnonzero(user == busy)[:count]] = 1
    assert (1 in Screen(replace(fitted, posterior=replace(fitted.posterior, samples=samples))).topics) == shown


def test_a_small_community_is_withheld(fitted, monkeypatch):
    real, named = qz.communities(fitted, 3), np.flatnonzero(Screen(fitted).named)
    labels = np.full(len(real.members), 2)  # The users without an id must not fill it up.
    labels[named] = np.repeat([0, 1, 2], [len(named) - 9, 5, 4])
    monkeypatch.setattr(content, "communities", lambda _: replace(real, members=real.members.assign(community=labels)))
    data = content.content(Screen(fitted))
    assert [each["people"] for each in data["communities"]] == [len(named) - 9, 5]
    assert data["smallCommunities"] == 1


def test_without_user_ids_nothing_is_shown_unless_asked(report, nameless):
    words = ["kayak", "no user ids", "Sessions counted as people", "Internal report"]
    assert found(words, report(nameless)[0].read_text("utf-8")) == ["no user ids"]
    assert found(words, notebook_html(nameless)) == ["no user ids"]
    assert found(words, report(nameless, count_sessions=True)[0].read_text("utf-8")) == ["kayak", words[2]]
    assert found(words, report(nameless, min_users=1)[0].read_text("utf-8")) == ["kayak", "Internal report"]


def test_a_report_that_shows_little_says_how_to_see_more(report, fitted, nameless, caplog):
    def advice(model, **options):
        caplog.clear()
        with caplog.at_level("INFO", "queryzoo"):
            report(model, **options)
        return found(["no topic", "--user-column", "--count-sessions", "--min-users 1"], caplog.text)

    assert advice(fitted) == advice(nameless, count_sessions=True) == []
    assert advice(nameless) == ["no topic", "--user-column", "--count-sessions", "--min-users 1"]
    assert advice(fitted, min_users=10_000) == ["no topic", "--count-sessions", "--min-users 1"]


def test_annotations_and_communities_count_people_and_not_sessions(fitted, nameless):
    assert "namelessterm" in set(qz.annotate(fitted, top=500)["term"])
    terms = set(qz.annotate(fitted, top=500, min_users=5)["term"])
    assert found(["namelessterm", "fourterm", "fiveterm"], terms) == ["fiveterm"]
    assert qz.annotate(nameless, min_users=5).empty
    assert qz.communities(nameless, 2).described(nameless)["terms"].isna().all()


def test_a_few_peoples_topic_or_community_is_not_described(fitted, topic_of):
    real = qz.communities(fitted, 2)
    labels = np.zeros(len(real.members), int)
    labels[np.flatnonzero(Screen(fitted).named)[:4]] = 1
    leading = [topic_of[need] for need in ("paddling", "loner", "tents")]
    small = replace(real, members=real.members.assign(community=labels), table=real.table.assign(topics=[leading] * 2))
    assert small.described(fitted)["terms"].notna().tolist() == [True, False, True, False, False, False]
    assert "confession" in small.described(fitted, min_users=1)["terms"][4]


def test_a_notebook_withholds_the_same_and_keeps_text_as_text(fitted):
    html = notebook_html(fitted)
    assert found([*RARE, *NEVER, "<img", "&lt;img", "fiveterm", "Withheld"], html) == [
        "&lt;img",
        "fiveterm",
        "Withheld",
    ]


def test_pyldavis_gets_the_same_topic_numbers_and_nothing_private(fitted, topic_of):
    pytest.importorskip("pyLDAvis")
    prepared = qz.to_pyldavis(fitted, lambda_step=0.5)
    numbers = [topic for need, topic in topic_of.items() if need != "loner"]
    assert prepared.topic_coordinates["topics"].tolist() == numbers
    own = fitted.topics(3).set_index("topic")["terms"]
    assert all(prepared.sorted_terms(topic)["Term"].iloc[0] in own[topic] for topic in numbers)
    # The viewer finds a term's circles by position, counted from 1.
    (position,) = prepared.token_table.query("Term == 'kayak'")["Topic"]
    assert numbers[position - 1] == topic_of["paddling"]
    assert not found([*RARE, *NEVER, "<"], json.dumps(json.loads(prepared.to_json())))
