"""Removing people from a fitted model, with everything that only they used."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.posterior import Posterior
from queryzoo.logs.columnar import Mask, positions, tally, to_arrow
from queryzoo.logs.corpus import Corpus
from queryzoo.personal.opening import opened
from queryzoo.topics.checkpoints import remove_checkpoints
from queryzoo.topics.fitted import Fitted
from queryzoo.topics.folders import ARRAYS, MANIFEST
from queryzoo.zoo.corpus import Column
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.observations import Domain

notes = logging.getLogger(__name__)


def erase(model: Fitted | str | Path, users: str | int | Iterable[str | int]) -> Fitted:
    """The model without these users: their ids, their sessions, and every value that nobody else used.

    Given the folder of a saved model, it also rewrites that folder and deletes its checkpoints.
    """
    fitted = opened(model)
    if fitted.corpus.exported:
        raise QueryzooError("An export has no users. Erase them from the full model, and export that again.")
    wanted = {str(user).strip() for user in ([users] if isinstance(users, str | int | np.integer) else users)} - {""}
    erased = np.array([name in wanted for name in fitted.corpus.users.to_pylist()])
    if not erased.any():
        raise QueryzooError("The model has no user with that id, so nothing was changed. Ids are matched exactly.")
    if erased.all():
        raise QueryzooError("No user would be left. Delete the model's folder instead.")
    rest = _without(fitted, erased)
    if not isinstance(model, Fitted):
        save_alone(rest, Path(model))
    before, after = fitted.corpus.arrays, rest.corpus.arrays
    values = ", ".join(f"{name}: {each.size - after.columns[name].size:,}" for name, each in before.columns.items())
    notes.info(
        f"Erased {erased.sum():,} of {len(wanted):,} users named, with {before.sessions - after.sessions:,} sessions "
        f"and the values that nobody else used ({values})."
    )
    return rest


def save_alone(fitted: Fitted, folder: Path) -> None:
    """Save a model so that nothing of an earlier one remains in its folder."""
    fitted.save(folder)
    remove_checkpoints(folder)
    if others := sorted(p.name for p in folder.iterdir() if p.name != MANIFEST and not ARRAYS.fullmatch(p.name)):
        notes.warning(
            f"These files in {folder} are no part of the model, and were left as they are: {', '.join(others)}."
        )


def _without(fitted: Fitted, erased: Mask) -> Fitted:
    kept = ~erased[fitted.corpus.arrays.session_user]
    posterior = fitted.posterior.select(kept)
    arrays = replace(
        posterior.corpus, users=int((~erased).sum()), session_user=positions(~erased)[posterior.corpus.session_user]
    )
    corpus = replace(
        fitted.corpus,
        arrays=arrays,
        users=fitted.corpus.users.filter(to_arrow(~erased)),
        session_ids=fitted.corpus.session_ids.filter(to_arrow(kept)),
        origin=None,
        own_users=None,
    )
    return without_unused(corpus, replace(posterior, corpus=arrays))


def without_unused(corpus: Corpus, posterior: Posterior) -> Fitted:
    """Forget the values that no session has, and the curves of the topics that no session is in."""
    model, parameters = posterior.model, posterior.parameters
    used = {name: tally(each.value, each.size) > 0 for name, each in corpus.arrays.columns.items()}
    columns = {
        name: Column(each.search, positions(used[name])[each.value], int(used[name].sum()))
        for name, each in corpus.arrays.columns.items()
    }
    arrays = replace(corpus.arrays, columns=columns)
    vocabularies = {name: corpus.vocabularies[name].filter(to_arrow(mask)) for name, mask in used.items()}
    occupied = np.bincount(posterior.samples.ravel(), minlength=model.topics)[: model.topics] > 0
    parameters = parameters._replace(
        priors=tuple(
            _prior(p, each.columns, used) for p, each in zip(parameters.priors, model.categoricals, strict=True)
        ),
        families=tuple(each * occupied[:, None] for each in parameters.families),
    )
    domain = posterior.domain._replace(sizes=Domain.of(model, arrays).sizes)
    return Fitted(
        replace(corpus, arrays=arrays, vocabularies=vocabularies),
        replace(posterior, corpus=arrays, domain=domain, parameters=parameters),
    )


def _prior(prior: NDArray, columns: Iterable[str], used: Mapping[str, Mask]) -> NDArray:
    return prior[np.flatnonzero(np.concatenate([used.get(name, np.zeros(0, bool)) for name in columns]))]
