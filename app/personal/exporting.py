"""A model with nothing about any one person: counts of people, laid out as a corpus that every command can read."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.cells import texts
from queryzoo.inference.history import CROWD, History
from queryzoo.inference.links import Links, pair
from queryzoo.inference.posterior import Posterior
from queryzoo.logs.columnar import changes, joint, tally, to_arrow
from queryzoo.logs.corpus import Corpus
from queryzoo.personal.erasing import save_alone, without_unused
from queryzoo.personal.opening import opened
from queryzoo.report.privacy import Screen
from queryzoo.topics.fitted import Fitted, load
from queryzoo.topics.folders import MANIFEST, check_folder
from queryzoo.zoo.categorical import Categorical
from queryzoo.zoo.corpus import Column, CorpusArrays, Ids
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.model import Model
from queryzoo.zoo.observations import observe
from queryzoo.zoo.priors import SMALLEST

notes = logging.getLogger(__name__)


class Facts(NamedTuple):
    """One entry for each person who used a value, without the person. A query may come with one click."""

    value: Ids
    click: Ids
    topic: Ids
    moved: int  # How many had to leave their own topic.


def export(fitted: Fitted | str | Path, path: str | Path | None = None) -> Fitted:
    """A model for sharing, saved at `path` if there is one. Topics keep their numbers.

    It knows how many people used a term, URL or query, and clicked a URL for a query, if at least five did. It has no
    ids, no times of searches, and nothing on which searches went together.
    """
    fitted = opened(fitted)
    if path is not None:
        _check_target(Path(path))
    screen = Screen(fitted, CROWD)
    if not len(screen.topics) or not screen.common["term"].any():
        raise QueryzooError(
            f"No topic and term is shared by {CROWD} people with user ids, so there is nothing to export. "
            "Fit a log of more users, with --user-column if its ids were not found."
        )
    history = History(fitted.posterior, screen.named)
    facts = _facts(history, screen)
    arrays, topic = _laid_out(history, facts)
    moved = sum(each.moved for each in facts.values()) / arrays.sessions
    corpus = Corpus(
        arrays,
        texts(f"pool-{number}" for number in range(arrays.users)),
        to_arrow(np.arange(arrays.sessions)).cast("string"),
        fitted.corpus.vocabularies,
        fitted.corpus.preparation,
        dated=fitted.corpus.dated,
        simulated=fitted.corpus.simulated,
        exported=True,
    )
    exported = without_unused(corpus, _impersonal(fitted.posterior, arrays, topic, moved))
    if path is not None:
        save_alone(exported, Path(path))
    sizes = (
        f"{name}: {exported.corpus.arrays.columns[name].size:,} of {c.size:,}" for name, c in arrays.columns.items()
    )
    notes.info(f"Kept {len(np.unique(topic)):,} of {fitted.model.topics:,} topics, and values ({', '.join(sizes)}).")
    return exported


def _check_target(folder: Path) -> None:
    """Only an earlier export is replaced: a full model would be lost, and other files would be shared with it."""
    check_folder(folder)
    if any(folder.glob("*")) and not ((folder / MANIFEST).is_file() and load(folder).corpus.exported):
        raise QueryzooError(f"{folder} holds a model that is not an export. Choose a new folder.")


def _facts(history: History, screen: Screen) -> dict[str, Facts]:
    """A shared query stays whole, with its terms and a shared click. Every other search falls apart into items."""
    corpus, user, query = history.corpus, history.search_user, history.search_query
    topic = screen.fitted.session_topics.argmax(axis=1)[corpus.search_session].astype(np.int32)
    whole = np.append(screen.common["query"], False)[query] & (user >= 0)
    facts, search, click = {}, np.flatnonzero(whole), np.full(whole.sum(), -1, np.int32)
    for name, items in corpus.columns.items():
        loose = screen.common[name][items.value] & (user[items.search] >= 0)
        if name == "url":
            people = history.by_query(history.by_user_and_query(items))
            shared = pair(people.key, people.value)[people.times >= CROWD]
            paired = loose & np.isin(pair(query[items.search], items.value), shared)
            search, click = np.append(search, items.search[paired]), np.append(click, items.value[paired])
            loose &= ~paired
        elif name in ("term", "query"):
            loose &= ~whole[items.search]
        at = items.search[loose]
        facts[name] = _counted(screen, user[at], items.value[loose], np.full(len(at), -1, np.int32), topic[at])
    # Whoever has a shared click for a query is counted there, and not again without one.
    asker = pair(user[search], query[search])
    once = (click >= 0) | ~np.isin(asker, asker[click >= 0])
    search, click = search[once], click[once]
    return facts | {"query": _counted(screen, user[search], query[search], click, topic[search])}


def _counted(screen: Screen, user: Ids, value: Ids, click: Ids, topic: Ids) -> Facts:
    """Count each person once. Where too few share a value in a topic, they join the value's main topic."""
    order = np.argsort(joint(value, click, user), kind="stable")
    order = order[changes(value[order], click[order], user[order])]
    user, value, click, topic = user[order], value[order], click[order], topic[order]
    standing = np.full(screen.fitted.model.topics, -1, np.int32)  # Among the topics that may be shown, by size.
    standing[screen.topics] = np.arange(len(screen.topics))
    per_person = Links.of(pair(value, standing[topic]), user)
    cells = Links.of(per_person.key >> 32, per_person.key.astype(np.int32))
    main = np.zeros(value.max(initial=0) + 1, np.int32)
    fewest_first = np.argsort(joint(cells.times, len(standing) - cells.value))
    main[cells.key[fewest_first]] = cells.value[fewest_first]
    stays = np.isin(pair(value, standing[topic]), pair(cells.key, cells.value)[cells.times >= CROWD])
    topic = np.where(stays, topic, screen.topics[main[value]]).astype(np.int32)
    order = np.argsort(joint(value, click, topic))  # Nothing of the people's order is left.
    return Facts(value[order], click[order], topic[order], int((~stays).sum()))


def _laid_out(history: History, facts: dict[str, Facts]) -> tuple[CorpusArrays, Ids]:
    """One session for each fact, and its topic. A value's nth fact goes to user n, so users count as people did."""
    value, click, topic = map(np.concatenate, zip(*(each[:3] for each in facts.values()), strict=True))
    kind: NDArray = np.repeat(np.arange(len(facts)), [len(each.value) for each in facts.values()])
    user: NDArray = np.concatenate(
        [np.arange(len(f.value)) - np.searchsorted(f.value, f.value) for f in facts.values()]
    )
    order = np.lexsort([np.random.default_rng(0).random(len(user)), user])
    value, click, topic, kind, user = np.stack([value, click, topic, kind, user], dtype=np.int32)[:, order]
    session = np.arange(len(user), dtype=np.int32)
    parts = {name: [(session[kind == number], value[kind == number])] for number, name in enumerate(facts)}

    source, (searches, queries) = history.corpus, parts["query"][0]
    which, terms = history.terms_of(history.examples[queries], len(source.columns["term"].value))
    parts["term"].append((searches[which], terms))
    if "url" in parts:
        parts["url"].append((session[click >= 0], click[click >= 0]))
    columns = {}
    for name, pieces in parts.items():
        search, values = map(np.concatenate, zip(*pieces, strict=True))
        order = np.argsort(search, kind="stable")
        columns[name] = Column(search[order], values[order], source.columns[name].size)
    clicks = np.bincount(columns["url"].search if "url" in columns else session[:0], minlength=len(session))
    return CorpusArrays(int(user.max()) + 1, user, session, clicks.astype(np.int32), columns), topic


def _impersonal(posterior: Posterior, corpus: CorpusArrays, topic: Ids, moved: float) -> Posterior:
    """The same topics over the pooled corpus, without the parts of the model that describe one person's habits."""
    model, parameters = posterior.model, posterior.parameters
    emits = [
        Categorical(*each.columns, given=each.given if each.given == "query" else None, prior=each.prior)
        for each in model.categoricals
    ]
    model = Model(model.topics, model.unit, [*emits, *model.families], model.prior)
    mix_prior = np.where(np.bincount(topic, minlength=model.topics) > 0, parameters.mix_prior, np.float32(SMALLEST))
    spans = tuple(
        _whole_days(span) if family.column == "time" else span
        for family, span in zip(model.families, posterior.domain.spans, strict=True)
    )
    domain = posterior.domain._replace(spans=spans)
    observed = observe(model, corpus, domain)
    # Moving counts makes topics sharper than they were. The priors spread as many counts over all topics again.
    priors = tuple(
        prior + np.float32(moved / model.topics) * tally(emitted.value, len(prior)) * (each.given is None)
        for prior, each, emitted in zip(parameters.priors, model.categoricals, observed.emitted, strict=True)
    )
    parameters = parameters._replace(mix_prior=mix_prior, priors=tuple(each.astype(np.float32) for each in priors))
    samples = topic[observed.unit_session][None].astype(np.int16)
    return Posterior(model, domain, corpus, samples, parameters, posterior.trace)


def _whole_days(span: tuple[float, float]) -> tuple[float, float]:
    """The log's first and last instants are one person's each."""
    return span[0] // 86_400 * 86_400, -(-span[1] // 86_400) * 86_400
