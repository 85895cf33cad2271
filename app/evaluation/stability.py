"""`stability`: which topics come back when the seed changes."""

from typing import Any

import numpy as np
import pandas as pd

from queryzoo.eval.coherence import term_counts
from queryzoo.eval.stability import agreement
from queryzoo.evaluation.evaluate import fits_bar
from queryzoo.inference.engine import Engine
from queryzoo.topics.fitting import fit
from queryzoo.zoo.checks import check_count
from queryzoo.zoo.model import Model


def stability(
    model: Model,
    log: Any,
    engine: Engine | None = None,
    *,
    seeds: int = 5,
    seed: int = 0,
    progress: bool | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit with `seeds` seeds, from `seed` on, and say how well each topic of the first fit recurs in the others.

    The topics are those of `fit` with the same arguments. `stability` is the mean likeness to a topic's partners,
    from 0 to 1, and `least` is the lowest. Both are missing for an unused topic. `options` are `device` and `devices`.
    """
    check_count("The number of seeds", seeds, least=2, most=1000)
    with fits_bar(seeds, progress) as bar:
        first = fit(model, log, engine, seed=seed, progress=False, **options)
        counts, likeness = term_counts(first.posterior), []
        for other in range(seed + 1, seed + seeds):
            bar.update()
            again = fit(model, first.corpus, engine, seed=other % 2**32, progress=False, **options)
            likeness.append(agreement(counts, term_counts(again.posterior)))
        bar.update()
    table = first.topics().assign(stability=np.mean(likeness, axis=0), least=np.min(likeness, axis=0))
    return table[["topic", "share", "stability", "least", "terms"]]
