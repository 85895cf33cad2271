"""The models and engines that a user asks to compare, each under a name of its own."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from queryzoo.inference.engine import Engine
from queryzoo.inference.gibbs import Gibbs
from queryzoo.topics.model_files import USUAL_TOPICS, declare
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.model import Model
from queryzoo.zoo.named import name_of

Declared = Model | str | Path
Models = Declared | Iterable[Declared] | Mapping[str, Declared]
Engines = Engine | Iterable[Engine] | Mapping[str, Engine]


class Candidate(NamedTuple):
    name: str
    engine_name: str
    model: Model
    engine: Engine


def usual_models(*, clicks: bool) -> list[str]:
    """Without clicks, TUM and CTM are both MWM."""
    return ["lda-t", *(["tum", "ctm"] if clicks else ["mwm-t"]), "refind"]


def candidates(
    models: Models, topics: int | Iterable[int] | None, engines: Engines | None, usual: int = USUAL_TOPICS
) -> list[Candidate]:
    """Each model, at each number of topics, by each engine. `usual` is for a model that has no number."""
    every_model = [declared(given, count, name, usual) for name, given in _items(models) for count in _listed(topics)]
    fitters = [(name or type(each).__name__.lower(), _checked(each)) for name, each in _items(engines or Gibbs())]
    if not every_model:
        raise QueryzooError("There is nothing to compare. Give at least one model and one number of topics.")
    names = _told_apart((name, replace(model, topics=1)) for name, model in every_model)
    every = (
        Candidate(name, engine_name, model, engine)
        for name, (_, model) in zip(names, every_model, strict=True)
        for engine_name, (_, engine) in zip(_told_apart(fitters), fitters, strict=True)
    )
    return list({(each.name, each.engine_name, each.model.topics): each for each in every}.values())


def declared(
    given: Declared, topics: int | None, name: str | None = None, usual: int = USUAL_TOPICS
) -> tuple[str, Model]:
    """A model with its name: the one given, the zoo's, or its file's."""
    if isinstance(given, Model):
        return name or name_of(given), given if topics is None else replace(given, topics=topics)
    if not isinstance(given, str | Path):
        raise QueryzooError(f"A model is a name, a TOML file or a declaration such as qz.TUM(50), not {given!r:.60}.")
    model = declare(given, topics, usual=usual)
    return name or (Path(given).stem if name_of(model) == "custom" else name_of(model)), model


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _items(given: Any) -> list[tuple[str | None, Any]]:
    return list(given.items()) if isinstance(given, Mapping) else [(None, each) for each in _listed(given)]


def _checked(engine: Any) -> Engine:
    if isinstance(engine, type) or not hasattr(engine, "plan"):
        raise QueryzooError(f"An engine is qz.Gibbs() or qz.SVI(), not {engine!r:.60}.")
    return engine


def _told_apart(named: Iterable[tuple[str, object]]) -> list[str]:
    """Different things of one name become "name", "name-2" and so on."""
    seen: dict[str, list[object]] = {}
    names = []
    for name, thing in named:
        if thing not in seen.setdefault(name, []):
            seen[name].append(thing)
        number = seen[name].index(thing) + 1
        names.append(name if number == 1 else f"{name}-{number}")
    return names
