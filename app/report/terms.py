"""The terms that the page needs, and the order of topics on its map."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from queryzoo.eval.matrices import leading, shares
from queryzoo.report.privacy import Counts

SHOWN = 12
RELEVANCE = np.linspace(0, 1, 11)  # The steps of the page's control.
SEARCHABLE = 20_000  # The commonest terms, which a search finds even where they lead no topic.
SEARCHED_TOPICS = 3


def listed_terms(terms: Counts) -> list[tuple[NDArray, NDArray]]:
    """For each topic, the terms and counts that lead at some relevance, or that a search should find there.

    Relevance is λ log p(term | topic) + (1 - λ) log lift (Sievert and Shirley 2014). Within a topic it ranks terms as
    log count - (1 - λ) log total does.
    """
    threshold, listed = _search_threshold(terms), []
    for place in range(terms.cells.shape[1]):
        value, count = terms.within(place)
        relevance = np.log(count) - (1 - RELEVANCE[:, None]) * np.log(terms.of_value[value])
        keep = count >= threshold[value]
        keep[np.argsort(-relevance, axis=1, kind="stable")[:, :SHOWN]] = True
        listed.append((value[keep], count[keep]))
    return listed


def _search_threshold(terms: Counts) -> NDArray:
    """Each term's count in the last of the topics in which a search should find it."""
    best, threshold = leading(terms.cells, SEARCHED_TOPICS), np.full(len(terms.names), np.inf)
    np.minimum.at(threshold, best.row, best.weight)
    threshold[np.argsort(-terms.of_value, kind="stable")[SEARCHABLE:]] = np.inf
    return threshold


def arrange(terms: Counts) -> tuple[NDArray, NDArray]:
    """An order of the topics with like ones adjacent, and how far apart each is from the next.

    It is that of the leaves of Ward's tree, under the Hellinger distance between the topics' terms.
    """
    if (topics := terms.cells.shape[1]) < 2:
        return np.arange(topics), np.zeros(0)
    roots = shares(terms.cells.T).sqrt()
    distance = np.sqrt(np.maximum(1 - squareform((roots @ roots.T).toarray(), checks=False), 0))
    tree = hierarchy.linkage(distance, "ward")
    order = hierarchy.leaves_list(tree)
    return order, squareform(hierarchy.cophenet(tree))[order[:-1], order[1:]]
