"""From a declaration and a corpus to a posterior, by any engine."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import jax
import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.checkpoint import fingerprint
from queryzoo.inference.conditional import Parameters
from queryzoo.inference.devices import Devices
from queryzoo.inference.driver import Run, drive
from queryzoo.inference.engine import Engine, Plan, Start, worthwhile
from queryzoo.inference.gibbs import Gibbs
from queryzoo.inference.learning import initial_parameters
from queryzoo.inference.memory import check_memory
from queryzoo.inference.posterior import Posterior
from queryzoo.inference.problem import Problem
from queryzoo.inference.processes import Processes
from queryzoo.zoo.checks import check_seed
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.model import Model
from queryzoo.zoo.novelty import counted
from queryzoo.zoo.observations import Domain, Observations

if TYPE_CHECKING:
    from queryzoo.inference.predictive import Predictive


def fit(model: Model, corpus: CorpusArrays, engine: Engine | None = None, **options: Any) -> Posterior:
    """Fit quietly. The options are those of `Job.of`."""
    job = Job.of(model, corpus, engine, **options)
    return job.posterior(job.run()).with_weights(job.seed)


@dataclass(frozen=True)
class Job:
    """A fit that is ready to run, for callers that show progress or keep checkpoints."""

    corpus: CorpusArrays
    observed: Observations
    engine: Engine
    seed: int
    start: Start
    devices: Devices
    plan: Plan
    origin: NDArray | slice  # For each of the corpus's units, the observed one whose topic it has.

    @classmethod
    def of(
        cls,
        model: Model,
        corpus: CorpusArrays,
        engine: Engine | None = None,
        *,
        seed: int = 0,
        start: "Predictive | None" = None,
        devices: Devices | None = None,
    ) -> Self:
        """With `start`, go on from an earlier fit, whose ids `corpus` shares, and keep its topics' numbers.

        Where the devices span processes, `corpus` has this one's users alone, and the same values as the others'.
        """
        check_seed(seed)
        engine, devices = engine or Gibbs(), devices or Devices.choose()
        observed, _, origin = counted(model, corpus, _common_domain(model, corpus, devices.processes))
        if not devices.processes.largest(any(len(each.unit) for each in observed.emitted)):
            raise QueryzooError(f"There is nothing to fit: no session has any {' or '.join(model.categories)}.")
        problem = Problem.of(observed, devices.processes)
        devices = worthwhile(devices, engine, problem)
        check_memory(engine.memory(problem, devices), devices)
        first = Start(None, initial_parameters(observed, devices.processes), warm=False)
        if start is not None:
            first = _continuing(start, observed, first.parameters, seed)
        return cls(corpus, observed, engine, seed, first, devices, engine.plan(problem, first, seed, devices), origin)

    @property
    def sweeps(self) -> int:
        return int(self.plan.schedule.sweeps)

    @cached_property
    def identity(self) -> dict[str, str]:
        """What a checkpoint must match."""
        seen = self.observed
        settings = f"{seen.model!r}, {self.engine!r}, seed {self.seed}, {self.devices.count} {self.devices.platform}"
        # The numbers as read, not their statistics, whose last bits depend on the machine.
        data = [
            seen.unit_user,
            seen.emitted,
            [self.corpus.measures.get(n) for n in seen.model.numbers],
            self.start.topic,
        ]
        return {"settings": settings, "data": fingerprint(jax.tree.leaves(data))}

    def run(self, resumed: Run | None = None, observe: Callable[[Run], None] | None = None) -> Run:
        """Run to the end. This uses up the plan's state."""
        return drive(
            self.plan.step, resumed or Run(self.plan.state), steps=self.sweeps, seed=self.seed, observe=observe
        )

    def posterior(self, run: Run) -> Posterior:
        """The topics of this process's sessions."""
        own = self.devices.get((run.state.samples, run.state.parameters))
        kept = self.plan.schedule.recorded(len(own[0][0]))
        samples = np.full((kept, self.observed.units), -1, np.int16)
        for (by_slot, _), (units, slots) in zip(own, self.plan.placed, strict=True):
            samples[:, units] = by_slot[:kept, slots]
        parameters, sizes = own[0][1], [each.size for each in self.observed.emitted]
        parameters = parameters._replace(priors=tuple(p[:n] for p, n in zip(parameters.priors, sizes, strict=True)))
        seen = self.observed
        return Posterior(seen.model, seen.domain, self.corpus, samples[:, self.origin], parameters, run.trace)


def _common_domain(model: Model, corpus: CorpusArrays, processes: Processes) -> Domain:
    own = Domain.of(model, corpus)
    measured = [[each for each in processes.stacked(span).tolist() if any(each)] or [span] for span in own.spans]
    return own._replace(spans=tuple((min(map(min, spans)), max(map(max, spans))) for spans in measured))


def _continuing(earlier: "Predictive", observed: Observations, parameters: Parameters, seed: int) -> Start:
    """Every unit draws its first topic from the earlier fit. Times play no part, as the span may have grown."""
    model = observed.model
    if (earlier.model.topics, earlier.model.unit, earlier.model.categoricals) != (
        model.topics, model.unit, model.categoricals
    ):  # fmt: skip
        raise QueryzooError("A fit can start only from a model with the same topics, unit and categorical emissions.")
    topic = earlier.draw_topics(observed, np.random.default_rng(seed))
    priors = [
        np.where(fresh > 0, np.float32(old.prior.mean()), fresh) if each.prior.learn and len(old.prior) else fresh
        for each, fresh, old in zip(model.categoricals, parameters.priors, earlier.distributions, strict=True)
    ]
    mix_prior = earlier.mix_prior.astype(np.float32) if model.prior.learn else parameters.mix_prior
    return Start(topic, parameters._replace(mix_prior=mix_prior, priors=tuple(priors)), warm=True)
