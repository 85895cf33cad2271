"""Sessions that return to earlier needs: the sum over which need, if any, a session copies."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.choice import Choice, Items, Occurrences, Pool, Source, runs
from queryzoo.zoo.novelty import first_equal
from queryzoo.zoo.recall import SCALES

Weights = Mapping[str, NDArray]

LENGTHS = (2, 3, 4, 6, 10)  # A session's weights change at each of these numbers of terms.
MOST_ROWS = 2**19  # Needs × terms for one session. It narrows the window of a robot's enormous session.
KINDS = 2  # A need has another number of terms than the session, or the same.
START, EXACT, FOLLOWED, SHARED, ABSENT = STATES = range(5)  # How the terms so far relate to the need.


class Explained(NamedTuple):
    """The posterior over needs, and the expected uses of each choice's sources."""

    log_gain: NDArray  # For each session, log p(terms) - log p(terms | fresh).
    backed_off: NDArray  # For each term, the probability that no need supplied it.
    weights: dict[str, NDArray]  # After one step of learning.


@dataclass(frozen=True)
class Needs:
    """The training sessions that have terms, each user's adjacent and oldest first."""

    terms: Pool
    starts: NDArray  # Of each need's terms, and the end of the last.
    session: NDArray
    user: NDArray
    window: int

    @classmethod
    def of(cls, terms: Items, session_user: NDArray, window: int) -> Self:
        session, starts, need = np.unique(terms.session, return_index=True, return_inverse=True)
        pool = Pool.of(terms._replace(session=need))
        return cls(pool, np.append(starts, len(need)), session, session_user[session], window)

    @cached_property
    def lengths(self) -> Occurrences:
        return Occurrences.of(np.diff(self.starts))

    @cached_property
    def postings(self) -> tuple[Occurrences, NDArray]:
        """Each need's distinct terms, and their needs."""
        need, value, _ = self.terms.items
        distinct = first_equal(need, value) == np.arange(len(need))
        return Occurrences.of(value[distinct]), need[distinct]

    def reach(self, terms: Items, user: NDArray) -> tuple[NDArray, NDArray]:
        """The range of needs that each session may return to."""
        window = np.minimum(self.window, MOST_ROWS // np.bincount(terms.session, minlength=len(user)).clip(1))
        last = np.searchsorted(self.user, user, side="right")
        return np.maximum(np.searchsorted(self.user, user), last - window), last

    def _runs(self, terms: Items, user: NDArray) -> tuple[NDArray, NDArray]:
        """For each term, the run of postings within its user's reach. It is empty for a repeat in the session."""
        postings, need = self.postings
        first, last = postings.between(terms.value, *np.searchsorted(need, self.reach(terms, user))[:, terms.session])
        return first, np.where(first_equal(terms.session, terms.value) == np.arange(len(first)), last, first)

    def sharing(self, terms: Items, user: NDArray) -> tuple[NDArray, NDArray]:
        """Every pair of a term, by its position, and a need within reach that has it."""
        (first, last), (postings, need) = self._runs(terms, user), self.postings
        term, offset = runs(last - first)
        return term, need[postings.position(first[term] + offset)]

    def costs(self, terms: Items, user: NDArray) -> NDArray:
        """For each session, a bound on the rows of its `Returns`."""
        first, last = self._runs(terms, user)
        needs = np.minimum(np.bincount(terms.session, last - first, len(user)), self.window)
        return (needs + KINDS) * np.bincount(terms.session, minlength=len(user))


@dataclass(frozen=True)
class Returns:
    """Pairs of a session and a need that it may copy, with a row for each of the session's terms.

    All needs of one kind that share no term with a session are equally likely, so one pair stands for them.
    """

    terms: Items
    session: NDArray  # [pairs]
    need: NDArray  # [pairs], -1 for the stand-ins.
    kind: NDArray  # [pairs]
    member: NDArray  # [scales, pairs]: the pair's share of its kind's needs within each scale of recency.
    prior: Choice  # Rows are sessions. The sources are each scale's kinds, then a fresh start.
    row_pair: NDArray
    row_term: NDArray
    copy: Choice  # The sources are the need's term in place, its next, its any, then backing off.

    @classmethod
    def of(cls, needs: Needs, terms: Items, user: NDArray) -> Self:
        sessions, length = len(user), np.bincount(terms.session, minlength=len(user))
        term, need = needs.sharing(terms, user)
        pairs = np.sort(terms.session[term].astype(np.int64) << 32 | need)
        session, need = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], 2**32)
        kind = (needs.starts[need + 1] - needs.starts[need] == length[session]).astype(int)

        oldest, end = needs.reach(terms, user)
        since = np.stack([*(np.maximum(oldest, end - scale) for scale in SCALES), oldest])
        same = needs.lengths.count(length, since, end)
        size = np.stack([end - since - same, same], axis=1).reshape(len(since), -1)  # [scales, kinds × sessions]
        within, group = need >= since[:, session], kind * sessions + session
        rest = size - np.stack([np.bincount(group, each, size.shape[1]) for each in within])
        group = np.append(group, np.arange(size.shape[1]))
        member = np.hstack([within, rest]) / np.maximum(size[:, group], 1)
        (kind, session), need = np.divmod(group, sessions), np.append(need, np.full(size.shape[1], -1))
        sources = [Source(each, each) for each in size.reshape(-1, sessions)] + [Source(np.ones(sessions))]
        prior = Choice.of(sources, np.digitize(length, LENGTHS), len(LENGTHS) + 1)

        pair, position = runs(length[session])
        term = (np.cumsum(length) - length)[session][pair] + position
        copy = _copy_choice(needs, terms.where(term), need[pair], kind[pair], position, length[session][pair])
        return cls(terms, session, need, kind, member, prior, pair, term, copy)

    def explain(self, weights: Weights, otherwise: NDArray, learn: bool = False) -> Explained:
        """`otherwise` is each term's probability when no need supplies it."""
        shares, parts, likelihood, fresh, top = self._likelihoods(weights, otherwise)
        chance, sessions = self.prior.shares(weights.get("need")), len(fresh)
        group = self.kind * sessions + self.session
        joint = chance[:-1].reshape(len(self.member), -1)[:, group] * self.member * likelihood
        used = np.stack([np.bincount(group, each, KINDS * sessions) for each in joint]).reshape(-1, sessions)
        used = np.vstack([used, chance[-1] * fresh])
        total = used.sum(axis=0)
        if not learn:
            return Explained(top + np.log(total), otherwise[:0], {})
        parts *= (joint.sum(axis=0) / total[self.session])[self.row_pair] / parts.sum(axis=0)
        improved = {
            "need": self.prior.improved(weights.get("need"), chance, used / total),
            "copy": self.copy.improved(weights.get("copy"), shares, parts),
        }
        copied = np.bincount(self.row_term, parts[:-1].sum(axis=0), len(otherwise))
        return Explained(top + np.log(total), np.maximum(1 - copied, 0), improved)

    def timeless(self, weights: Weights, otherwise: NDArray) -> NDArray:
        """Each pair's posterior probability if recency is ignored, as it must be when the date is the question."""
        _, _, likelihood, fresh, _ = self._likelihoods(weights, otherwise)
        chance = self.prior.shares(weights.get("need"))
        by_kind = chance[:-1].reshape(len(self.member), KINDS, -1).sum(axis=0)
        joint = by_kind[self.kind, self.session] * self.member[-1] * likelihood
        return joint / (np.bincount(self.session, joint) + chance[-1] * fresh)[self.session]

    def _likelihoods(self, weights: Weights, otherwise: NDArray) -> tuple[NDArray, ...]:
        """Pairs' likelihoods are relative to a fresh session's, and scaled so that each session's best is 1."""
        shares = self.copy.shares(weights.get("copy"))
        parts = shares * self.copy.probability
        parts[:-1] /= otherwise[self.row_term]
        gain = np.bincount(self.row_pair, np.log(parts.sum(axis=0)), len(self.session))
        top = np.zeros(self.prior.cell.shape[1])
        np.maximum.at(top, self.session, gain)
        return shares, parts, np.exp(gain - top[self.session]), np.exp(-top), top


def _copy_choice(
    needs: Needs, drawn: Items, need: NDArray, kind: NDArray, position: NDArray, length: NDArray
) -> Choice:
    start, stop = np.where(need < 0, 0, needs.starts[[need, need + 1]])
    opening, stand_in = position == 0, need < 0
    in_place = (start + position < stop) & (needs.terms.items.value.take(start + position, mode="clip") == drawn.value)
    misses = np.cumsum(~in_place) - ~in_place
    exact = misses == misses[np.arange(len(position)) - position]
    following, held = needs.terms.in_context(drawn, start, stop), needs.terms.any(drawn, start, stop)
    state = np.select(
        [opening, exact, np.roll(following.matches, 1) > 0, np.roll(held.matches, 1) > 0], STATES[:-1], ABSENT
    )
    sources = [
        Source(in_place & exact, exact & (opening | (start + position < stop))),
        Source(following.matches, np.where(opening, 0, following.size)),
        Source(held.matches / np.where(stand_in, 1, held.size)),
        Source(np.ones(len(position))),
    ]
    sizes = len(LENGTHS) + 1
    return Choice.of(
        sources, (state * KINDS + kind) * sizes + np.digitize(length, LENGTHS), len(STATES) * KINDS * sizes
    )


def parts(costs: NDArray, budget: int) -> Iterator[tuple[int, int]]:
    """Ranges of sessions that each cost about the budget."""
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // budget, prepend=-1)).tolist()
    return zip(cuts, [*cuts[1:], len(costs)], strict=False)
