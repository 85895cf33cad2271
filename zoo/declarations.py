"""Declarations as plain data, for saved models and TOML files."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, get_args

from queryzoo.zoo.categorical import Categorical
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.families import Family
from queryzoo.zoo.model import LEARNED_MIX, Emission, Model
from queryzoo.zoo.priors import Dirichlet
from queryzoo.zoo.recall import Recall


def to_data(model: Model) -> dict[str, Any]:
    data = {**asdict(model), "emits": [_with_kind(each) for each in model.emits]}
    del data["recalls"]
    return data | ({"recalls": [_with_kind(each) for each in model.recalls]} if model.recalls else {})


def from_data(data: Mapping[str, Any]) -> Model:
    """The inverse of `to_data`. Defaults fill what is left out, and the case of keys and kinds does not matter."""
    fields = _table(data, "A model")
    if "emits" not in fields or not isinstance(fields["emits"], list):
        raise QueryzooError('A model needs a list of emissions: [[emits]] with kind = "categorical", column = "term".')
    fields["emits"] = [_emission(each) for each in fields["emits"]]
    if not isinstance(recalls := fields.get("recalls", []), list):
        raise QueryzooError('What a model recalls is a list: [[recalls]] with kind = "return", and so on.')
    fields["recalls"] = [_recall(each) for each in recalls]
    fields["prior"] = _prior(fields.get("prior", {}), LEARNED_MIX)
    fields["unit"] = str(fields.get("unit", "session")).lower()
    return _construct(Model, **fields)


def _with_kind(part: Any) -> dict[str, Any]:
    return {"kind": type(part).__name__.lower(), **asdict(part)}


def _table(data: object, what: str) -> dict[str, Any]:
    if not isinstance(data, Mapping):
        raise QueryzooError(f"{what} is a table of keys and values, not {data!r}.")
    return {str(key).lower(): value for key, value in data.items()}


def _emission(data: object) -> Emission:
    fields = _table(data, "An emission")
    kind = str(fields.pop("kind", "categorical")).lower()
    if kind == "categorical":
        columns = fields.pop("columns") if "columns" in fields else fields.pop("column", [])
        fields["prior"] = _prior(fields.get("prior", {}), Dirichlet())
        return _construct(Categorical, *(columns if isinstance(columns, list | tuple) else [columns]), **fields)
    if kind not in Family.kinds:
        raise QueryzooError(
            f"Unknown kind of emission '{kind}'. The kinds are categorical, {', '.join(Family.kinds)}. "
            "For a kind of your own, import its class in Python first."
        )
    return _construct(Family.kinds[kind], **fields)


def _recall(data: object) -> Recall:
    fields = _table({"kind": data} if isinstance(data, str) else data, "A part of `recalls`")
    kinds, kind = {each.__name__.lower(): each for each in get_args(Recall)}, str(fields.pop("kind", "")).lower()
    if kind not in kinds:
        raise QueryzooError(f"Unknown kind of recall '{kind}'. The kinds are {', '.join(kinds)}.")
    return _construct(kinds[kind], **fields)


def _prior(data: object, default: Dirichlet) -> Dirichlet:
    fields = {"each": data} if isinstance(data, int | float) else _table(data, "A prior")
    return _construct(Dirichlet, **{**asdict(default), **fields})


def _construct(kind: Callable[..., Any], /, *args: Any, **fields: Any) -> Any:
    signature = inspect.signature(kind)
    try:
        signature.bind(*args, **fields)
    except TypeError as error:
        raise QueryzooError(
            f"{kind.__name__}: {error}. Its keys are {', '.join(signature.parameters) or 'none'}."
        ) from None
    return kind(*args, **fields)
