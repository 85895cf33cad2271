"""`fit` and `update`: from a log to a fitted model, with progress and checkpoints."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, cast, overload

import numpy as np

from queryzoo.inference.checkpoint import fingerprint
from queryzoo.inference.devices import Devices
from queryzoo.inference.driver import Run
from queryzoo.inference.engine import Engine
from queryzoo.inference.fit import Job
from queryzoo.inference.processes import ALONE
from queryzoo.logs.columnar import find, release_memory
from queryzoo.logs.corpus import Corpus
from queryzoo.logs.prepare import extend, prepare
from queryzoo.logs.together import check_alike, joined, with_common_ids
from queryzoo.topics.checkpoints import Checkpoints, remove_checkpoints
from queryzoo.topics.fitted import Fitted
from queryzoo.topics.folders import check_folder
from queryzoo.topics.progress import Progress
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.ica import ICA
from queryzoo.zoo.model import Model

if TYPE_CHECKING:
    from queryzoo.inference.predictive import Predictive
    from queryzoo.inference.separation import Separation

notes = logging.getLogger(__name__)


@overload
def fit(model: ICA, corpus: Any) -> "Separation": ...
@overload
def fit(
    model: Model,
    corpus: Any,
    engine: Engine | None = ...,
    *,
    seed: int = ...,
    start: Fitted | None = ...,
    device: str | None = ...,
    devices: int | None = ...,
    output: str | Path | None = ...,
    resume: bool = ...,
    progress: bool | None = ...,
) -> Fitted: ...
def fit(
    model: Model | ICA,
    corpus: Any,
    engine: Engine | None = None,
    *,
    seed: int = 0,
    start: Fitted | None = None,
    device: str | None = None,
    devices: int | None = None,
    output: str | Path | None = None,
    resume: bool = False,
    progress: bool | None = None,
) -> "Fitted | Separation":
    """Fit a declared model.

    Args:
        model: A topic model, or `ICA`, which takes a matrix for its corpus and nothing else.
        corpus: What `prepare` returns, or anything that it takes.
        engine: `Gibbs()`, the default, or `SVI()`.
        seed: The same seed, corpus and devices give the same result.
        start: An earlier fit, by either engine, to go on from. Its topics keep their numbers.
        device: "cpu", "gpu" or "tpu". The default is the best one present.
        devices: How many of that kind share the users. By default, as many as gain on this log.
        output: A folder for checkpoints during the fit, and for the model after it.
        resume: Go on from the checkpoint in `output`.
        progress: Whether to show progress on standard error. By default a fit does once it takes a while.
    """
    if isinstance(model, ICA):
        from queryzoo.inference.separation import fit_ica

        return fit_ica(model, corpus)
    if not isinstance(model, Model):
        raise QueryzooError(f"The first argument is a model, such as qz.CTM(topics=50), not {model!r:.60}.")
    if engine is not None and (isinstance(engine, type) or not hasattr(engine, "plan")):
        raise QueryzooError(f"The engine is qz.Gibbs() or qz.SVI(), not {engine!r:.60}.")
    if resume and output is None:
        raise QueryzooError("To resume, give the folder of the checkpoint as `output`.")
    if output is not None:
        check_folder(Path(output))
    if isinstance(corpus, Corpus) and corpus.processes != ALONE:
        started = start and fingerprint(start.posterior.samples[:1])
        given = {"model": model, "engine": engine, "seed": seed, "device": device, "devices": devices}
        check_alike(corpus.processes, **given, start=started, output=output is None, resume=resume)
    corpus = corpus_for(model, corpus)
    release_memory()
    processes, earlier = corpus.processes, _starting_point(start, corpus) if start else None
    chosen = Devices.choose(device, devices, processes)
    job = Job.of(model, corpus.arrays, engine, seed=seed, start=earlier, devices=chosen)
    posterior = job.posterior(_run(job, output, resume, progress))
    del job
    if processes != ALONE:
        corpus = joined(corpus, common={"term", "url", *model.categories})
        posterior = replace(
            posterior, corpus=corpus.arrays, samples=np.stack([*map(processes.joined, posterior.samples)])
        )
    fitted = Fitted(corpus, posterior.with_weights(seed)) if processes.number == 0 else cast(Fitted, _Elsewhere())
    if output is not None:
        if processes.number == 0:
            fitted.save(output)
        processes.largest(0)  # No process lets go of its checkpoint before the model is saved.
        remove_checkpoints(Path(output))
    return fitted


class _Elsewhere:
    """What the other processes get. Their own sessions would pass for a model, and a much poorer one."""

    def __getattr__(self, name: str) -> NoReturn:
        raise QueryzooError("Only process 0 has the fitted model. Use it where `processes.number == 0`.")


def update(fitted: Fitted, log: Any, **options: Any) -> Fitted:
    if fitted.corpus.exported:
        raise QueryzooError("An export has no real sessions to add to. Update the full model, and export that again.")
    return fit(fitted.model, extend(fitted.corpus, log)[0], start=fitted, **options)


def to_numpyro(model: Model, corpus: Any) -> Callable[[], None]:
    """A NumPyro model of a corpus, with no arguments, for NumPyro's own inference and tools.

    Its sample sites are "topic_mix" and each categorical's name. Each family has a parameter site.
    What a model recalls is no part of it.
    """
    from queryzoo.inference.program import program_of

    if model.recalls:
        notes.info("The NumPyro model has the topics alone, without what the model recalls.")
    return program_of(model, corpus_for(model, corpus).arrays)


def corpus_for(model: Model, corpus: Any) -> Corpus:
    """A prepared corpus with the columns that a model reads."""
    if not isinstance(corpus, Corpus):
        corpus = prepare(corpus)
        notes.info(corpus.summary())
    further = [name for name in model.categories if name not in ("term", "url")]  # Those two have common ids already.
    return with_common_ids(corpus.with_declared(model.categories, model.numbers), further)


def _starting_point(start: Fitted, corpus: Corpus) -> "Predictive":
    """The predictions of an earlier fit's last sample, with its users numbered as in the corpus."""
    if not corpus.extends(start.corpus, start.model.categories):
        raise QueryzooError("A fit can start only from a model of the same log. To add another log, use `update`.")
    earlier, users = replace(start.posterior, samples=start.posterior.samples[:1]).predictive, start.corpus.users
    if corpus.users[: len(users)].equals(users):
        return earlier
    return replace(earlier, mix=earlier.mix.grouped(find(users, corpus.users)[earlier.mix.keys]))


def _run(job: Job, output: str | Path | None, resume: bool, progress: bool | None) -> Run:
    show = Progress(job.sweeps, progress)
    if output is None:
        return job.run(observe=show)
    checkpoints = Checkpoints(Path(output), job)

    def observe(run: Run) -> None:
        show(run)
        checkpoints.observe(run)

    resumed = checkpoints.resume() if resume else None
    with checkpoints.deferring_interrupts():
        return job.run(resumed, observe)
