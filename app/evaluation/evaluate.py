"""`evaluate`: models and baselines on the same held-out sessions."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

from queryzoo.cells import texts
from queryzoo.eval.compare import Score, Trial
from queryzoo.eval.splits import deal, latest, split
from queryzoo.evaluation.candidates import Engines, Models, candidates, usual_models
from queryzoo.inference.devices import Devices
from queryzoo.inference.fit import fit
from queryzoo.inference.posterior import Posterior
from queryzoo.logs.columnar import find
from queryzoo.logs.corpus import Corpus
from queryzoo.logs.prepare import prepare
from queryzoo.personal.spelling import spelling_of
from queryzoo.zoo.checks import check_choice, check_count, check_positive
from queryzoo.zoo.errors import QueryzooError

notes = logging.getLogger(__name__)

SPLITS = ("random", "future")
COLUMNS = ["split", "model", "engine", "topics", "fold", "metric", "value", "count"]


class Round(NamedTuple):
    """One fit of every candidate."""

    kind: str
    held_out: NDArray[np.bool_]
    fold: NDArray  # For each session of the corpus, the fold that its score belongs to.


def evaluate(
    log: Any,
    models: Models | None = None,
    *,
    topics: int | Iterable[int] | None = None,
    engines: Engines | None = None,
    folds: int = 3,
    splits: str | Sequence[str] = SPLITS,
    future: float = 0.2,
    seed: int = 0,
    device: str | None = None,
    devices: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Compare models with each other and with simple baselines, on the same held-out sessions.

    Args:
        log: What `prepare` returns, or anything that it takes.
        models: Names, TOML files or declarations, or a dict of them by label. The default is the zoo's main ones.
        topics: One number of topics or several, in place of the models' own.
        engines: One engine or several, or a dict of them by label. The default is `Gibbs()`.
        folds: Parts of the sessions in the "random" split, and groups of users in the "future" split.
        splits: "random" is k-fold cross-validation. "future" holds out the end of each user's history.
        future: The share of each user's sessions that the "future" split holds out.
        seed: Of the folds and the fits.
        device, devices, progress: As for `fit`.

    Returns:
        One row for each split, model, engine, number of topics, fold and metric, with its `value` and the `count` of
        what was scored. A baseline has no engine and no topics. `scoreboard` sums it up.
    """
    kinds = list(dict.fromkeys([splits] if isinstance(splits, str) else splits))
    _check(kinds, folds, future, seed)
    corpus = log if isinstance(log, Corpus) else prepare(log)
    usual = usual_models(clicks="url" in corpus.arrays.columns)
    compared = candidates(usual if models is None else models, topics, engines)
    categories = sorted({name for each in compared for name in each.model.categories})
    corpus = corpus.with_declared(categories, sorted({name for each in compared for name in each.model.numbers}))
    chosen = Devices.choose(device, devices)
    rounds = [each for kind in kinds for each in _rounds(corpus, kind, folds, future, seed)]
    rows = []
    with fits_bar(len(rounds) * len(compared), progress) as bar:
        for kind, held_out, fold in rounds:
            trial = Trial(split(corpus.arrays, held_out, corpus.preparation.min_count), fold[held_out])
            if not len(trial.split.test.columns["term"].value):
                continue
            for each in compared:
                posterior = fit(each.model, trial.split.train, each.engine, seed=seed, devices=chosen)
                own = each.name, each.engine_name, each.model.topics
                for baseline, *score in _scores(kind, trial, posterior, corpus, seed):
                    rows.append((kind, *((baseline, None, None) if baseline else own), *score))
                bar.update()
            rows += [(kind, baseline, None, None, *score) for baseline, *score in trial.baseline_perplexities()]
    if not rows:
        raise QueryzooError(
            "The log is too small to evaluate: no held-out session has a term that the training part has too."
        )
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"topics": "Int64"}).drop_duplicates(COLUMNS[:6])
    return table.sort_values("engine", key=pd.isna, kind="stable", ignore_index=True)


def fits_bar(fits: int, wanted: bool | None) -> tqdm:
    layout = "Fitting {percentage:3.0f}% |{bar:24}| {n} of {total} fits, {remaining} left"
    return tqdm(total=fits, bar_format=layout, smoothing=0, delay=0 if wanted else 3, disable=wanted is False)


def _check(kinds: list[str], folds: int, future: float, seed: int) -> None:
    for kind in kinds or [""]:
        check_choice("A split", kind, SPLITS)
    check_count("The number of folds", folds, least=2, most=100)
    check_count("The seed", seed, least=0, most=2**32 - 1)
    check_positive("The future's share", future)
    if future >= 1:
        raise QueryzooError(f"The future's share must lie between 0 and 1, such as 0.2, not {future}.")


def _rounds(corpus: Corpus, kind: str, folds: int, future: float, seed: int) -> list[Round]:
    arrays = corpus.arrays
    if kind == "random":
        fold = deal(arrays.sessions, folds, seed)
        return [Round(kind, fold == number, fold) for number in range(folds)]
    if (later := latest(arrays, future)).any():
        return [Round(kind, later, deal(arrays.users, folds, seed)[arrays.session_user])]
    notes.info("No user has enough sessions to hold out the last ones, so the future split is left out.")
    return []


def _scores(kind: str, trial: Trial, posterior: Posterior, corpus: Corpus, seed: int) -> Iterator[Score]:
    yield from trial.perplexities(posterior)
    if kind == "random":  # A user's future lies beyond their past by construction, so its dates would prove nothing.
        yield from trial.date_errors(posterior)
        yield from trial.readability(posterior)
    elif (queries := trial.split.values.get("query")) is not None:
        spelling = spelling_of(corpus.vocabularies["query"].take(queries))
        named = find(corpus.users.take(trial.split.users), texts([""])) < 0
        yield from trial.ranks(posterior, spelling, named, seed)
