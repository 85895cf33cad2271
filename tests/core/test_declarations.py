"""Building, printing, storing and refusing declarations."""

import json

import pytest

import queryzoo as qz
from queryzoo.zoo.declarations import from_data, to_data
from queryzoo.zoo.named import NAMED, name_of

TOML = """
topics = 7
prior = { each = 0.5, learn = false }

[[emits]]
columns = ["term", "url"]

[[emits]]
kind = "Categorical"
column = "device"
given = "country"
prior = 0.2
weight = 2

[[emits]]
kind = "periodic"
period = "week"
"""
DECLARED = qz.Model(
    7,
    emits=[
        qz.Categorical("term", "url"),
        qz.Categorical("device", given="country", prior=qz.Dirichlet(0.2), weight=2),
        qz.Periodic(period="week"),
    ],
    prior=qz.Dirichlet(0.5, learn=False, symmetric=False),
)


@pytest.mark.parametrize("name", NAMED)
def test_named_models_survive_json(name):
    model = qz.declare(name.upper(), 9)
    restored = from_data(json.loads(json.dumps(to_data(model))))
    assert restored == model and hash(restored) == hash(model) and name_of(restored) == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_toml_file_declares_the_same_model(tmp_path, encoding):
    (tmp_path / "my.toml").write_bytes(TOML.replace("\n", "\r\n").encode(encoding))
    assert qz.declare(tmp_path / "my.toml") == DECLARED
    assert qz.declare(tmp_path / "my.toml", topics=3).topics == 3


def test_a_model_prints_as_its_story():
    assert str(qz.CTM(5)).splitlines()[1:6] == [
        "  mix ~ Dirichlet(learned from 0.1 each, asymmetric) over 5 topics",
        "  for each session:",
        "    topic ~ Categorical(mix)",
        "    each term ~ Categorical[topic], with prior Dirichlet(learned from 0.01 each)",
        "    each url ~ Categorical[topic, query], with prior Dirichlet(learned from 0.01 each)",
    ]


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda: qz.TUM(0), "number of topics"),
        (lambda: qz.TUM(10**6), "10,000"),
        (lambda: qz.TUM(2.5), "whole number"),
        (lambda: qz.Model(2, unit="query"), "'session' or 'token'"),
        (lambda: qz.Model(2, emits="term"), "list of emissions"),
        (lambda: qz.Model(2, emits=[qz.Beta()]), "at least one Categorical"),
        (lambda: qz.Model(2, emits=[qz.Categorical("term"), qz.Categorical("url", "term")]), "emitted 2 times"),
        (lambda: qz.Model(2, emits=[qz.Categorical("a", given="b"), qz.Categorical("b", given="a")]), "circle"),
        (lambda: qz.Model(2, emits=[qz.Categorical("term", given="query")]), "circle"),
        (lambda: qz.Model(2, emits=[qz.Categorical("price"), qz.Beta("price")]), "both as a category and as a number"),
        (lambda: qz.Categorical(), "needs a column"),
        (lambda: qz.Categorical("url", given="term"), "several values"),
        (lambda: qz.Categorical("time"), "Beta"),
        (lambda: qz.Categorical("term", prior=0.1), "Dirichlet"),
        (lambda: qz.Categorical("term", weight=0), "positive"),
        (lambda: qz.Dirichlet(float("nan")), "positive"),
        (lambda: qz.Periodic(period="month"), "'day' or 'week'"),
        (lambda: qz.Gibbs(sweeps=0), "sweeps"),
        (lambda: qz.SVI(step_size=2), "at most 1"),
        (lambda: qz.declare("lda"), "lda-t"),
    ],
)
def test_an_invalid_declaration_is_refused_with_the_reason(build, reason):
    with pytest.raises(qz.QueryzooError, match=reason):
        build()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("topics = ", "line 1|end of document"),
        ("topics = 3", "list of emissions"),
        ('[[emits]]\nkind = "gauss"', "Unknown kind.*beta"),
        ('[[emits]]\ncolumn = "term"\nwieght = 2', "wieght"),
        ('[[emits]]\ncolumn = "term"\nprior = "big"', "A prior is a table"),
    ],
)
def test_a_faulty_model_file_is_named_with_the_fault(tmp_path, text, reason):
    (tmp_path / "my.toml").write_text(text)
    with pytest.raises(qz.QueryzooError, match=rf"my\.toml.*({reason})"):
        qz.declare(tmp_path / "my.toml")
