"""Date prediction (section 5.2 of "Beyond Click Graph")."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.posterior import Posterior
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.families import Beta
from queryzoo.zoo.observations import observe, sum_by

DAY = 86_400


def with_time_curves(posterior: Posterior) -> Posterior:
    """Give a model without time curves, such as LDA, one for each topic, fitted to the times of its units."""
    model, curve = posterior.model, Beta("time")
    if any(each.name == curve.name for each in model.families):
        return posterior
    timed = observe(replace(model, emits=[*model.emits, curve]), posterior.corpus)
    totals = np.mean([sum_by(sample, timed.statistics[-1], model.topics) for sample in posterior.samples], axis=0)
    families = (*posterior.parameters.families, np.asarray(curve.update(totals)))
    parameters = posterior.parameters._replace(families=families)
    return replace(posterior, model=timed.model, domain=timed.domain, parameters=parameters)


def days_off(predicted: NDArray | float, corpus: CorpusArrays) -> NDArray[np.float64]:
    """How far each session's predicted time lies from its start. NaN for a session without a time."""
    return np.abs(predicted - corpus.start_times()) / DAY
