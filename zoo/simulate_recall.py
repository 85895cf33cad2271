"""The generative story of the parts that recall, with planted weights in place of learned ones.

Each draw depends on the values before it, so unlike the rest of a simulation this goes item by item.
"""

import random
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np

from queryzoo.zoo.corpus import Column, Ids
from queryzoo.zoo.model import Model
from queryzoo.zoo.recall import RECENT, SCALES, Backoff, Habit, Phrase, Repeat, Return

# A weight, the items to draw from, and the first of them that is within reach.
Source = tuple[float, Sequence[int], int]


def recalled_terms(model: Model, terms: Column, user: Ids, seed: int) -> Column:
    """Replace some of the topics' terms by copies. A search is a session."""
    rng, said, asked = random.Random(seed), list[list[int]](), set()
    pools: dict[Hashable, list[int]] = defaultdict(list)
    window = next((each.window for each in model.recalls if isinstance(each, Return)), 0)
    repeat, habit, phrase = (0.1 * (part in model.recalls) for part in (Repeat(), Habit("term"), Phrase()))
    for session, (who, from_topic) in enumerate(zip(user.tolist(), _by_search(terms, len(user)), strict=True)):
        past, own, spelled = pools["sessions", who], pools["terms", who], list[int]()
        need = _need(rng, past[-window:], said, len(from_topic)) if window else []
        recent = pools["marks", who][-RECENT:][0] if past else 0
        for position, term in enumerate(from_topic):
            previous = spelled[-1] if spelled else -1
            in_place = need[position : position + 1] if need[:position] == spelled else []
            backed_off = _draw(rng, term, [
                (phrase, pools["after", previous], 0),
                (habit, pools["after", previous, who], 0), (habit / 2, own, recent), (habit / 2, own, 0),
                (repeat, _after(previous, spelled), 0), (repeat, spelled, 0),
            ])  # fmt: skip
            spelled.append(_draw(rng, backed_off, [(30, in_place, 0), (3, _after(previous, need), 0), (1, need, 0)]))
        said.append(spelled)
        past.append(session)
        pools["marks", who].append(len(own))
        if (who, *spelled) not in asked:
            asked.add((who, *spelled))
            own += spelled
            for previous, term in pairwise([-1, *spelled]):
                pools["after", previous].append(term)
                pools["after", previous, who].append(term)
    return terms._replace(value=np.array([term for each in said for term in each], np.int32))


def recalled_clicks(model: Model, urls: Column, user: Ids, query: Ids, topic: Ids, seed: int) -> Column:
    """Replace some of the topics' clicks by copies from earlier sessions."""
    rng, clicked, seen = random.Random(seed), list[int](), set()
    pools: dict[Hashable, list[int]] = defaultdict(list)
    habit, backoff = (float(part in model.recalls) for part in (Habit("url"), Backoff()))
    sessions = zip(user.tolist(), query.tolist(), topic.tolist(), _by_search(urls, len(user)), strict=True)
    for who, asked, about, from_topic in sessions:
        own, for_query, marks = pools["user", who], pools["user", who, asked], pools["marks", who]
        sources: list[Source] = [
            (3 * backoff, pools["query", asked, about], 0), (backoff, pools["query", asked], 0),
            (4 * habit, for_query[-1:], 0), (4 * habit, for_query, 0),
            (habit / 10, own, marks[-RECENT:][0] if marks else 0), (habit / 10, own, 0),
        ]  # fmt: skip
        marks.append(len(own))
        for url in [_draw(rng, each, sources) for each in from_topic]:
            for pool in (clicked, own, for_query):
                pool.append(url)
            if (who, asked, url) not in seen:
                seen.add((who, asked, url))
                pools["query", asked, about].append(url)
                pools["query", asked].append(url)
    return urls._replace(value=np.array(clicked, np.int32))


def _need(rng: random.Random, past: list[int], said: list[list[int]], length: int) -> list[int]:
    """The terms of the session returned to, or none for a fresh start. Each scale of recency is as likely."""
    scale = rng.choice([*SCALES, len(past)])
    same = rng.random() < 0.9
    needs = [each for each in past[-scale:] if (len(said[each]) == length) == same]
    return said[rng.choice(needs)] if needs and rng.random() < 0.5 else []


def _draw(rng: random.Random, otherwise: int, sources: list[Source]) -> int:
    """An item of one of the sources that have any, or `otherwise`, which has the weight 1."""
    filled = [(1.0, [otherwise], 0), *(each for each in sources if len(each[1]) > each[2])]
    _, items, first = rng.choices(filled, [weight for weight, _, _ in filled])[0]
    return items[rng.randrange(first, len(items))]


def _after(previous: int, terms: list[int]) -> list[int]:
    return [term for before, term in pairwise(terms) if before == previous]


def _by_search(column: Column, searches: int) -> list[list[int]]:
    values = column.value.tolist()
    return [values[start:stop] for start, stop in pairwise(np.searchsorted(column.search, np.arange(searches + 1)))]
