"""Search results in, labelled groups out."""

import re
from collections import Counter

import numpy as np

from queryzoo.grouping.groups import Group, Groups
from queryzoo.inference.infomax import unmix
from queryzoo.zoo.ica import ICA

__all__ = ["Group", "Groups", "group", "warm_up"]
MOST_RESULTS = 20_000


def group(results, query="", language="en", *, method="graph", groups=None, embeddings=None) -> Groups:
    """Group search results by subject."""
    texts = [r if isinstance(r, str) else f"{r.get('title') or ''} {r.get('snippet') or ''}" for r in results]
    words = [set(re.findall(r"\w{4,}", text.lower())) - set(query.lower().split()) for text in texts]
    terms = sorted(w for w, n in Counter(w for ws in words for w in ws).items() if n > 1)
    x = np.array([[term in ws for term in terms] for ws in words], float).reshape(len(words), len(terms))
    if not terms:
        return Groups((-1,) * len(x), (0.0,) * len(x), (), tuple(range(len(x))), True)
    x *= np.log(1 + len(x) / x.sum(0))
    x /= np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-9)
    basis = np.linalg.svd(x, full_matrices=False)[0].T[: min(groups or 6, 16)] * len(x) ** 0.5
    unmixing, run = unmix(ICA(len(basis), "heavy"), basis, shape=(16, -(-len(x) // 128) * 128), tolerance=1e-2)
    sources = unmixing @ basis
    found = np.where(x.any(1), sources.argmax(0), -1)
    scores = (sources.max(0) / np.maximum(np.linalg.norm(sources, axis=0), 1e-9)).clip(0, 1) * (found >= 0)
    labels, made = np.full(len(x), -1), []
    for number, (old, _) in enumerate(Counter(found[found >= 0]).most_common()):
        members = np.flatnonzero(found == old)
        labels[members] = number
        keywords = tuple(terms[t] for t in np.argsort(-x[members].sum(0))[:6])
        made.append(Group(keywords[0].title(), keywords, tuple(members[np.argsort(-scores[members])].tolist())))
    other = tuple(np.flatnonzero(labels < 0).tolist())
    return Groups(tuple(labels.tolist()), tuple(scores.tolist()), tuple(made), other, run.converged)


def warm_up() -> None:
    """Compile the usual shapes, so that a server's first query is as quick as its second."""
    group(["first words", "first words again", "other text", "other text again"])
