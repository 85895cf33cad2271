"""Erasing people from a model, and exporting one without any."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from personal.people import fitted, people_log

import queryzoo as qz


def contents(folder):
    """Every byte of a folder, and of the arrays in it, in case they are ever compressed."""
    arrays = [array.tobytes() for path in Path(folder).glob("arrays-*") for array in dict(np.load(path)).values()]
    return b"".join([*arrays, *(path.read_bytes() for path in Path(folder).iterdir())])


def items(model, column):
    """(user, session, value) in words."""
    corpus, held = model.corpus, model.corpus.arrays.columns[column]
    session = corpus.arrays.session_of(held)
    parts = corpus.session_users().take(session), corpus.session_ids.take(session)
    return list(
        zip(*(each.to_pylist() for each in (*parts, corpus.vocabularies[column].take(held.value))), strict=True)
    )


def test_an_erased_user_is_gone_from_the_folder_and_the_others_stay(model, tmp_path):
    model.save(tmp_path)
    for name in ("checkpoint-0-7.npz", ".partial-1-checkpoint-0-9.npz"):
        (tmp_path / name).write_bytes(b"coder0")
    traces = [b"coder0", b"zqxrash", b"flamingo", b"zqxclinic"]
    assert all(trace in contents(tmp_path) for trace in traces)
    qz.erase(tmp_path, "coder0")
    assert not any(trace in contents(tmp_path) for trace in traces)

    rest = qz.load(tmp_path)
    for column in ("term", "query", "url"):
        assert items(rest, column) == [item for item in items(model, column) if item[0] != "coder0"]
    before = model.sessions().query("user != 'coder0'")
    assert rest.sessions()["topic"].tolist() == before["topic"].tolist()
    others = people_log().query("user == 'fan7'")
    assert rest.perplexity(others) == pytest.approx(model.perplexity(others), rel=0.1)
    assert qz.Personalizer(rest).suggest("flam", user="coder0") == []


def test_erasing_the_fifth_person_makes_a_query_private_and_the_model_can_still_learn():
    rest = qz.erase(fitted(), ["fan4", "nobody"])
    assert qz.Personalizer(rest).suggest("fi") == []
    assert qz.Personalizer(rest.update(people_log(), engine=qz.Gibbs(sweeps=2))).suggest("fi")


def test_an_export_holds_nothing_personal_and_still_works(model, tmp_path):
    qz.export(model, tmp_path)
    assert not any(trace in contents(tmp_path) for trace in (b"coder", b"fan1", b"zqx", b"flamingo", b"four"))
    shared = qz.load(tmp_path)
    arrays = shared.corpus.arrays
    assert not arrays.measures and arrays.searches == arrays.sessions and arrays.lengths("url").max() == 1
    assert all(end % 86_400 == 0 for span in shared.posterior.domain.spans for end in span)

    assert "adobe" in shared.summary(min_users=5)
    coherent, mixed = shared.score(["adobe plugin", "adobe villains"])["terms_logp"]
    assert coherent > mixed + (model.model.unit == "session")
    answers = qz.Personalizer(shared)
    assert {s.query for s in answers.suggest(top=99)} == {s.query for s in qz.Personalizer(model).suggest(top=99)}
    assert answers.rank("hero comics")[0].url == "comics.example"


def test_an_export_counts_people_and_does_not_depend_on_who_they_are():
    model = fitted()
    shared = qz.export(model)
    people = people_log().groupby("query")["user"].nunique()
    names, counts = np.unique([query for *_, query in items(shared, "query")], return_counts=True)
    assert dict(zip(names, counts, strict=True)) == people[people >= 5].to_dict()

    named = np.flatnonzero(np.array(model.corpus.users.to_pylist()) != "")
    swap = np.arange(model.corpus.arrays.users, dtype=np.int32)
    swap[named] = named[::-1]
    arrays = replace(model.corpus.arrays, session_user=swap[model.corpus.arrays.session_user])
    swapped = qz.export(qz.Fitted(replace(model.corpus, arrays=arrays), replace(model.posterior, corpus=arrays)))
    assert all(items(swapped, column) == items(shared, column) for column in ("term", "query", "url"))
    assert np.array_equal(swapped.posterior.samples, shared.posterior.samples)


@pytest.mark.parametrize("simulated", [False, True])
def test_erasing_and_exporting_keep_a_simulated_log_labelled(simulated, tmp_path):
    model = replace(fitted(), corpus=replace(fitted().corpus, simulated=simulated))
    qz.export(rest := qz.erase(model, "fan0"), tmp_path)
    assert (rest.corpus.simulated, rest.corpus.exported) == (simulated, False)
    assert (qz.load(tmp_path).corpus.simulated, qz.load(tmp_path).corpus.exported) == (simulated, True)


def test_an_export_may_share_terms_but_no_query():
    log = people_log().dropna(subset="user")
    log["query"] += " " + log["user"]
    answers = qz.Personalizer(qz.export(qz.fit(fitted().model, log, engine=qz.Gibbs(sweeps=5))))
    answers.warm_up()
    assert answers.suggest() == [] and "adobe" in answers.topics("adobe")[0].terms


def test_the_commands_lose_nothing_by_mistake(run):
    before = contents("model")
    for refused in (["erase", "model", "Coder0"], ["erase", "model", ""], ["export", "model", "-o", "model"]):
        assert run(*refused).exit_code == 1
    assert contents("model") == before
    assert [run("export", "model", "-o", "shared").exit_code for _ in range(2)] == [0, 0]
    assert "fifth wheel" in run("suggest", "shared", "fi").stdout
    for refused in (["erase", "shared", "pool-0"], ["profiles", "shared"]):
        assert "An export has no users" in run(*refused).stderr
    assert not qz.Personalizer("shared").knows("pool-0")
    assert run("erase", "model", "coder0", "fan0").exit_code == 0
    assert qz.load("model").corpus.arrays.users == fitted().corpus.arrays.users - 2
