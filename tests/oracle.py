"""The paper's equations in plain float64, with Gamma functions and loops. Nothing here is shared with the kernels."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import jax.numpy as jnp
import numpy as np
from scipy import special, stats

import queryzoo as qz
from queryzoo.zoo.corpus import Column, CorpusArrays, Measure
from queryzoo.zoo.named import NAMED

SHAPES = np.array([[2.0, 5.0], [4.0, 1.5], [1.0, 1.0], [0.7, 3.0]])


@dataclass(frozen=True)
class FrozenBeta(qz.Beta):
    def update(self, totals):
        return jnp.log(jnp.asarray(np.resize(SHAPES, (len(totals), 2)), jnp.float32))


def frozen(model):
    """The same declaration with fixed priors and time curves."""
    emits = [
        qz.Categorical(*each.columns, given=each.given, prior=qz.Dirichlet(0.3, learn=False), weight=each.weight)
        if isinstance(each, qz.Categorical)
        else FrozenBeta(weight=each.weight)
        for each in model.emits
    ]
    return replace(model, emits=emits, prior=qz.Dirichlet(0.7, learn=False))


def papers_models(topics):
    return {
        name: NAMED[name][0](topics) for name in ("mwm-t", "mwm-tu", "tum", "ctm", "lda-t", "lda-tu", "tot-t", "tot-tu")
    }


def corpus_of(sessions, terms, urls):
    """From [(user, [(terms, urls, time), ...]), ...]."""
    searches = [(number, *search) for number, (_, own) in enumerate(sessions) for search in own]
    queries = {}

    def column(lists, size):
        search = np.repeat(np.arange(len(lists)), [len(each) for each in lists])
        return Column(search.astype(np.int32), np.array([v for each in lists for v in each], np.int32), size)

    asked = [[queries.setdefault(tuple(search[1]), len(queries))] for search in searches]
    return CorpusArrays(
        max(user for user, _ in sessions) + 1,
        np.array([user for user, _ in sessions], np.int32),
        np.array([search[0] for search in searches], np.int32),
        np.array([len(search[2]) for search in searches], np.int32),
        {
            "term": column([search[1] for search in searches], terms),
            "url": column([search[2] for search in searches], urls),
            "query": column(asked, len(queries)),
        },
        {
            "time": Measure(
                np.arange(len(searches), dtype=np.int32), np.array([search[3] for search in searches], float)
            )
        },
    )


def units_of(model, corpus):
    """Each unit's user, its items as (emission, condition, column, value), and its times on the unit interval."""
    times = corpus.measures["time"].value
    position = 0.001 + 0.998 * (times - times.min()) / np.ptp(times)
    units = defaultdict(lambda: ([], set()))
    for search, session in enumerate(corpus.search_session):
        for number, emission in enumerate(model.categoricals):
            given = corpus.columns[emission.given].value[search] if emission.given else None
            for name in emission.columns:
                for value in corpus.columns[name].value[corpus.columns[name].search == search]:
                    items, searches = units[session, len(units) if model.unit == "token" else 0]
                    items.append((number, given, name, value))
                    searches.add(search)
    return [(corpus.session_user[s], items, position[sorted(own)]) for (s, _), (items, own) in units.items()]


def log_joint(model, corpus, topics, units=None):
    """log p(topics, items, times) of a frozen model, with the mixes and distributions integrated out."""

    def dirichlet_multinomial(counts, size, each):
        counts = np.array(list(counts.values()))
        top = (special.gammaln(counts + each) - special.gammaln(each)).sum()
        return top + special.gammaln(size * each) - special.gammaln(counts.sum() + size * each)

    mixes, urns, total = defaultdict(Counter), defaultdict(Counter), 0.0
    for (user, items, times), topic in zip(units or units_of(model, corpus), topics, strict=True):
        mixes[user][topic] += 1
        for number, given, *value in items:
            urns[number, given, topic][tuple(value)] += 1
        for family in model.families:
            total += family.weight * stats.beta.logpdf(times, *SHAPES[topic % len(SHAPES)]).sum()
    total += sum(dirichlet_multinomial(counts, model.topics, model.prior.each) for counts in mixes.values())
    for (number, _, _), counts in urns.items():
        emission = model.categoricals[number]
        size = sum(corpus.columns[name].size for name in emission.columns)
        total += emission.weight * dirichlet_multinomial(counts, size, emission.prior.each)
    return total


def random_corpus(seed, sessions=12, longest=9):
    rng = np.random.default_rng(seed)

    def search():
        length = rng.choice([1, 1, 1, 2, longest])
        return list(rng.integers(4, size=length)), list(rng.integers(3, size=rng.integers(4))), rng.uniform(0, 1e6)

    users = np.sort(rng.integers(3, size=sessions))
    return corpus_of([(user, [search() for _ in range(rng.integers(1, 4))]) for user in users], 5, 4)
