"""The second stage of a fit: learning how much to copy, by predicting users' later sessions from their earlier ones."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.choice import runs
from queryzoo.inference.posterior import Posterior
from queryzoo.inference.recall import Memory, term_items
from queryzoo.zoo.corpus import CorpusArrays

HELD_OUT = 0.2  # The share of each user's sessions, the latest, that is predicted from the rest.
MOST_SESSIONS, MOST_ROWS, LONGEST = 6000, 2**19, 64  # Bounds on the work. Longer sessions teach nothing more.
SAMPLES, STEPS = 4, 25


def learn_weights(posterior: Posterior, seed: int) -> dict[str, NDArray]:
    """Expectation-maximisation on held-out training sessions, whose counts are taken out of the topics and pools."""
    rng, corpus = np.random.default_rng(seed), posterior.corpus
    sessions = np.bincount(corpus.session_user, minlength=corpus.users)
    user, rank = runs(sessions)
    late = rank >= (sessions - np.floor(HELD_OUT * sessions + rng.random(corpus.users)))[user]
    if late.all() or not late.any():
        return {}
    memory = Memory(replace(posterior, samples=posterior.samples[:SAMPLES]).select(~late))
    late &= corpus.lengths("term") <= LONGEST
    later = corpus.select(late & (rng.random(len(late)) * late.sum() < MOST_SESSIONS))
    weights: dict[str, NDArray] = {}
    if posterior.recalls("term") and len(later.columns["term"].value):
        weights |= _term_weights(memory, later, rng)
    if posterior.recalls("url") and len(later.columns["url"].value):
        choice = memory.click_choice(later)
        for _ in range(4 * STEPS):
            weights["url"] = choice.learned(weights.get("url"))
    return weights


def _term_weights(memory: Memory, later: CorpusArrays, rng: np.random.Generator) -> dict[str, NDArray]:
    if (needs := memory.needs(later)) is not None:
        rows = needs.costs(term_items(later), later.session_user).sum()
        later = later.select(rng.random(later.sessions) * rows < MOST_ROWS)
    choice, weights = memory.term_choice(later), dict[str, NDArray]()
    returns = next((each for *_, each in memory.returns(later, needs, rows=2**62)), None)
    for _ in range(STEPS):
        backed_off: NDArray | float = 1.0
        if returns is not None:
            _, backed_off, improved = returns.explain(weights, choice.mixed(weights.get("term")), learn=True)
            weights |= improved
        weights["term"] = choice.learned(weights.get("term"), backed_off)
    return weights
