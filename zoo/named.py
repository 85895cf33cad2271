"""The named models: those of Jiang, Leung, Ng and Li, "Beyond Click Graph" (2013), their baselines, and Refind."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from queryzoo.zoo.categorical import Categorical
from queryzoo.zoo.families import Beta
from queryzoo.zoo.model import Model
from queryzoo.zoo.recall import Backoff, Habit, Phrase, Repeat, Return


def _words(urls: bool) -> Categorical:
    return Categorical("term", "url") if urls else Categorical("term")


def MWM(topics: int, *, urls: bool = False) -> Model:
    """Meta-word model: a session's terms and times share one topic. With `urls`, clicked URLs count as words."""
    return Model(topics, "session", [_words(urls), Beta("time")])


def TUM(topics: int) -> Model:
    """Term-URL model: a session's terms, clicked URLs and times share one topic."""
    return Model(topics, "session", [Categorical("term"), Categorical("url"), Beta("time")])


def CTM(topics: int) -> Model:
    """Clickthrough model: as TUM, but the clicked URL depends on the query as well as the topic."""
    return Model(topics, "session", [Categorical("term"), Categorical("url", given="query"), Beta("time")])


def LDA(topics: int, *, urls: bool = False) -> Model:
    """Latent Dirichlet allocation (Blei, Ng and Jordan 2003): each word draws its own topic."""
    return Model(topics, "token", [_words(urls)])


def TOT(topics: int, *, urls: bool = False) -> Model:
    """Topics over time (Wang and McCallum 2006): as LDA, and each word's topic emits its time."""
    return Model(topics, "token", [_words(urls), Beta("time")])


def Refind(topics: int) -> Model:
    """As TUM, but a session may return to one of its user's earlier needs, and terms and clicks may be copies."""
    return replace(TUM(topics), recalls=[Return(), Repeat(), Habit("term"), Phrase(), Habit("url"), Backoff()])


NAMED: dict[str, tuple[Callable[[int], Model], str]] = {
    "mwm-t": (MWM, "One topic per session, from its terms and times"),
    "mwm-tu": (partial(MWM, urls=True), "As mwm-t, with clicked URLs among the words"),
    "tum": (TUM, "One topic per session, with separate distributions over terms and URLs"),
    "ctm": (CTM, "As tum, but a click depends on the query as well as the topic"),
    "lda-t": (LDA, "One topic per term"),
    "lda-tu": (partial(LDA, urls=True), "One topic per term or clicked URL"),
    "tot-t": (TOT, "As lda-t, with a time curve for each topic"),
    "tot-tu": (partial(TOT, urls=True), "As lda-tu, with a time curve for each topic"),
    "refind": (Refind, "As tum, but people also search again for what they searched before"),
}


def name_of(model: Model) -> str:
    """A model's name in the zoo, or "custom"."""
    return next((name for name, (declare, _) in NAMED.items() if declare(model.topics) == model), "custom")
