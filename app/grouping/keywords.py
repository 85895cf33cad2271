"""Words for a group, spelled as its results spell them."""

import numpy as np

from queryzoo.grouping.terms import Terms

KEYWORDS = 6
PHRASE_BONUS = 1.5  # A pair of words says more than one, and can never be more frequent.
LONGEST_PHRASE = 4
SAMPLE = 24  # Occurrences read to decide a spelling or a phrase.
AGREEMENT = 0.6  # The share of them that must continue alike for a phrase to grow.


def describe(terms: Terms, weights: np.ndarray, inside: np.ndarray) -> tuple[str, tuple[str, ...]]:
    """The heading and keywords of the results marked by `inside`, from each term's weight in their group."""
    words = np.flatnonzero(np.append(inside, False)[terms.result_at])
    terms_here = terms.term_at[:, words]
    weights = np.round(weights, 9) * np.where(terms.stems[:, 1] >= 0, PHRASE_BONUS, 1)
    phrases: list[str] = []
    used: set[int] = set()
    for term in np.argsort(-weights, kind="stable")[: 5 * KEYWORDS].tolist():
        if weights[term] <= 0 or len(phrases) == KEYWORDS:
            break
        stems = [stem for stem in terms.stems[term].tolist() if stem >= 0]
        if not used.isdisjoint(stems) or not (starts := words[terms_here[len(stems) - 1] == term].tolist()):
            continue
        starts, length = _grown(terms, starts[:: 1 + len(starts) // SAMPLE], len(stems), used)
        spellings = [terms.text(start, start + length) for start in starts]
        if not (phrase := max(spellings, key=spellings.count)).isdigit():
            phrases.append(phrase)
            used.update(set(terms.stem_at[starts[0] : starts[0] + length].tolist()) - terms.query)
    return _capitalised(phrases[0]) if phrases else "", tuple(phrase.lower() for phrase in phrases)


def _grown(terms: Terms, starts: list[int], length: int, used: set[int]) -> tuple[list[int], int]:
    """The longest phrase that most of these occurrences lie in, without a stop word at either end or a used word."""
    least = max(3, AGREEMENT * len(starts))
    phrase = starts, length
    for leftwards in (True, False):
        (starts, length), before_stop_word = phrase, None
        while length <= LONGEST_PHRASE:
            new, gap = (-1, -1) if leftwards else (length, length - 1)
            beside = {start: terms.stem_at.item(start + new) for start in starts if terms.joined_at[start + gap]}
            stems = list(beside.values())
            stem = max(stems, key=stems.count, default=None)
            starts = [start for start in beside if beside[start] == stem]
            if len(starts) < least:
                break
            ends_well = terms.meaningful_at[starts[0] + new]
            starts, length = [start - leftwards for start in starts], length + 1
            if not ends_well:
                before_stop_word = phrase
            elif stem in used or length > LONGEST_PHRASE:
                phrase = before_stop_word or phrase  # Take all of the name beyond "and", or none of it.
                break
            else:
                phrase = starts, length
    return phrase


def _capitalised(phrase: str) -> str:
    """With a capital first letter, unless the first word has its own, like "iPod"."""
    return phrase[0].upper() + phrase[1:] if phrase.split()[0].islower() else phrase
