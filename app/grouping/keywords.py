"""Words for a group, spelled as its results spell them."""

from collections import Counter

import numpy as np

from queryzoo.grouping.terms import Terms

KEYWORDS = 6
PHRASE_BONUS = 1.5  # A pair of words says more than one, and can never be more frequent.
LONGEST_HEADING = 5
SAMPLE = 24  # Occurrences read to decide a spelling or a heading.
AGREEMENT = 0.6  # The share of them that must continue alike for a heading to grow.


def describe(terms: Terms, weights: np.ndarray, inside: np.ndarray) -> tuple[str, tuple[str, ...]]:
    """The heading and keywords of the results marked by `inside`, from each term's weight in their group."""
    tokens = np.flatnonzero(np.append(inside, False)[terms.result_at])
    terms_here = terms.term_at[:, tokens]
    weights = np.round(weights, 9) * np.where(terms.stems[:, 1] >= 0, PHRASE_BONUS, 1)
    heading, keywords, used = "", [], set[int]()
    for term in np.argsort(-weights, kind="stable")[: 5 * KEYWORDS].tolist():
        if weights[term] <= 0 or len(keywords) == KEYWORDS:
            break
        stems = [stem for stem in terms.stems[term].tolist() if stem >= 0]
        if not used.isdisjoint(stems) or not (starts := tokens[terms_here[len(stems) - 1] == term].tolist()):
            continue
        starts = starts[:: 1 + len(starts) // SAMPLE]
        spelling = _spelling(terms, starts, len(stems))
        if not spelling.isdigit():
            heading = heading or _spelling(terms, *_grown(terms, starts, len(stems)))
            keywords.append(spelling.lower())
            used.update(set(stems) - terms.query)
    first_word = heading.partition(" ")[0]
    return (heading[0].upper() + heading[1:] if first_word.islower() else heading), tuple(keywords)


def _spelling(terms: Terms, starts: list[int], length: int) -> str:
    spellings = [terms.text(start, start + length) for start in starts]
    return max(spellings, key=spellings.count)


def _grown(terms: Terms, starts: list[int], length: int) -> tuple[list[int], int]:
    """The longest phrase that most of these occurrences lie in, without a stop word at either end."""
    least = max(2, AGREEMENT * len(starts))
    phrase = starts, length
    for leftwards in (True, False):
        starts, length = phrase
        while length < LONGEST_HEADING:
            beside = (terms.before_at[starts] if leftwards else terms.after_at[length - 1 :][starts]).tolist()
            stem, count = Counter(beside).most_common(1)[0]
            if stem < 0 or count < least:
                break
            starts = [start - leftwards for start, other in zip(starts, beside, strict=True) if other == stem]
            length += 1
            if terms.meaningful_at[starts[0] if leftwards else starts[0] + length - 1]:
                phrase = starts, length
    return phrase
