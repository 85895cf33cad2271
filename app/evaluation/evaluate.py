"""`evaluate`: models and baselines on the same held-out sessions."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

from queryzoo.eval.compare import Trial
from queryzoo.eval.ranking import Rankers
from queryzoo.eval.splits import deal, latest, split
from queryzoo.evaluation.candidates import Candidate, Engines, Models, candidates, usual_models
from queryzoo.inference.devices import Devices
from queryzoo.inference.fit import fit
from queryzoo.inference.history import History
from queryzoo.inference.posterior import Posterior
from queryzoo.logs.corpus import Corpus
from queryzoo.logs.prepare import prepare
from queryzoo.personal.spelling import spelling_of
from queryzoo.topics.model_files import usual_topics
from queryzoo.zoo.checks import check_choice, check_count, check_positive, check_seed
from queryzoo.zoo.errors import QueryzooError

notes = logging.getLogger(__name__)

SPLITS = ("random", "future")
BACKLOG = 3  # Fits that may wait in memory to be scored.


class Row(NamedTuple):
    split: str
    model: str | None
    engine: str | None
    topics: int | None
    fold: int
    metric: str
    value: float
    scored: int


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
        topics: One number of topics or several, in place of the models' own. A name's default is that of `fit`.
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
    wanted = usual_models(clicks="url" in corpus.arrays.columns) if models is None else models
    compared = candidates(wanted, topics, engines, usual_topics(corpus.arrays.sessions))
    categories = sorted({name for each in compared for name in each.model.categories})
    corpus = corpus.with_declared(categories, sorted({name for each in compared for name in each.model.numbers}))
    chosen = Devices.choose(device, devices)
    # The future takes longest to score, so it goes first, while there are still fits to do meanwhile.
    rounds = [each for kind in sorted(kinds) for each in _rounds(corpus, kind, folds, future, seed)]

    def fits() -> Iterator[Callable[[], list[Row]]]:
        for kind, held_out, fold in rounds:
            trial = Trial(split(corpus.arrays, held_out, corpus.preparation.min_count), fold[held_out], seed)
            if len(trial.split.test.columns["term"].value):
                for each in compared:
                    posterior = fit(each.model, trial.split.train, each.engine, seed=seed, devices=chosen)
                    yield partial(_rows, kind, trial, each, posterior, corpus, with_baselines=each is compared[0])

    rows = []
    with fits_bar(len(rounds) * len(compared), progress) as bar:
        for scored in _in_background(fits()):
            rows += scored
            bar.update()
    if not rows:
        raise QueryzooError(
            "The log is too small to evaluate: no held-out session has a term that the training part has too."
        )
    rows.sort(key=lambda row: (row.engine is None, kinds.index(row.split)))
    return pd.DataFrame(rows).astype({"topics": "Int64"}).rename(columns={"scored": "count"})


def fits_bar(fits: int, wanted: bool | None) -> tqdm:
    layout = "Fitting {percentage:3.0f}% |{bar:24}| {n} of {total} fits, {remaining} left"
    return tqdm(total=fits, bar_format=layout, smoothing=0, delay=0 if wanted else 3, disable=wanted is False)


def _check(kinds: list[str], folds: int, future: float, seed: int) -> None:
    for kind in kinds or [""]:
        check_choice("A split", kind, SPLITS)
    check_count("The number of folds", folds, least=2, most=100)
    check_seed(seed)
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


def _in_background(jobs: Iterable[Callable[[], list[Row]]]) -> Iterator[list[Row]]:
    """The jobs' results, in order. A second thread runs them while this one fits, which needs no interpreter."""
    pool, pending = ThreadPoolExecutor(1), deque[Future[list[Row]]]()
    try:
        for job in jobs:
            pending.append(pool.submit(job))
            while pending and (pending[0].done() or len(pending) > BACKLOG):
                yield pending.popleft().result()
        yield from (each.result() for each in pending)
    finally:
        pool.shutdown(cancel_futures=True)


def _rows(
    kind: str, trial: Trial, candidate: Candidate, posterior: Posterior, corpus: Corpus, *, with_baselines: bool
) -> list[Row]:
    own, baselines = [trial.perplexities(posterior)], [trial.baseline_perplexities()]
    if kind == "random":  # A user's future lies beyond their past by construction, so its dates would prove nothing.
        own += [trial.date_errors(posterior), trial.readability(posterior)]
        baselines.append(trial.baseline_date_errors())
    elif (queries := trial.split.values.get("query")) is not None:
        history = History(posterior, corpus.named()[trial.split.users])
        rankers = Rankers(history, spelling_of(corpus.vocabularies["query"].take(queries)))
        own += [trial.ranks(rankers)] if posterior.predictive.column("term") else []
        baselines.append(trial.baseline_ranks(rankers))
    name, engine, topics = candidate.name, candidate.engine_name, candidate.model.topics
    rows = [Row(kind, name, engine, topics, *score[1:]) for score in chain(*own)]
    if with_baselines:
        rows += [Row(kind, score.baseline, None, None, *score[1:]) for score in chain(*baselines)]
    return rows
