"""From texts to counts of stems and pairs of stems, remembering where and how each was written."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
import stopwordsiso
from scipy import sparse

from queryzoo.grouping.stems import MARKS, stemmer
from queryzoo.words import UNSPACED, WEB_WORDS, fold, language_code, segment, stop_words

# What web pages say of themselves, whatever their subject and often whatever their language.
_PAGE_WORDS = """asp aspx encyclopedia free home homepage html index information jump navigation net official online
page php search site web website welcome wiki wikipedia"""
BOILERPLATE = WEB_WORDS | frozenset(_PAGE_WORDS.split())

# Telling in a two-word query, and so not stop words, but empty in running text.
_ENGLISH_FILLER = """above across again almost alone along already also although always among another anyone anything
anywhere around back became become becomes behind below beside besides beyond down eight either else enough etc even
ever every everyone everything everywhere except few find first five former four further get give go hence herself
himself however inc indeed itself just last latter least less ll ltd made many may might more most mostly much must
myself name namely neither never next nine none nothing now off often once one only others otherwise out over own per
perhaps please put rather re same see seem seems several show since six someone something sometimes still take ten
themselves therefore third though three throughout thus together top toward towards two under up us ve via well whatever
whenever whereas whether whole yet yourself"""

_WORD = re.compile(rf"([^\W_][\w{MARKS}\u200c]*)")
_WITHIN_PHRASE = frozenset(" -'’")
_ENTITY = re.compile(r"&#?\w{1,32};")
_HIGHLIGHT = re.compile("</?(?:b|em|mark|strong)>")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_INSERTED_SPACE = re.compile(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")


@dataclass(frozen=True)
class Terms:
    """The terms that at least two results share. Arrays named `_at` have one entry for each word of the texts."""

    counts: sparse.csr_array  # [result, term]
    stems: np.ndarray  # [term, 2]; the second is -1 for a single word.
    query: frozenset[int]  # The query's stems.
    result_at: np.ndarray  # The query follows the last result.
    term_at: np.ndarray  # [2, word]: the single term and the phrase that start here, or -1.
    stem_at: np.ndarray
    joined_at: np.ndarray  # Whether no punctuation parts this word from the next.
    meaningful_at: np.ndarray
    pieces: list[str]  # The words, each followed by what parts it from the next.

    def text(self, start: int, stop: int) -> str:
        """The words from `start` up to `stop`, as they were written."""
        text = "".join(self.pieces[2 * start : 2 * stop - 1])
        return text if text.isascii() else _INSERTED_SPACE.sub("", text)


def find_terms(texts: Sequence[str], query: str, language: str, *, pairs: bool) -> Terms:
    """Count the stems that are not stop words or in the query, and if asked, adjacent pairs not wholly in the query."""
    language = language_code(language)
    split = [_pieces(text, language) for text in [*texts, query]]
    pieces = list(chain.from_iterable(split))
    result_at = np.repeat(np.arange(len(split)), [len(part) // 2 for part in split])
    words, word_at = _numbered(pieces[::2])
    folded = [word.lower() if word.isascii() else fold(word) for word in words]
    stems, stem_of = _numbered(stemmer(language)(folded))
    ignored = _ignored(language)
    meaningful = [word not in ignored and (len(word) > 1 or bool(_UNSPACED.match(word))) for word in folded]
    stem_at, meaningful_at = stem_of[word_at], np.array(meaningful, bool)[word_at]
    gaps, gap_at = _numbered(pieces[1::2])
    joined_at = np.array([gap in _WITHIN_PHRASE for gap in gaps], bool)[gap_at]
    same_line_at = np.array(["\n" not in gap for gap in gaps], bool)[gap_at]

    query_stems = stem_at[result_at == len(texts)]
    single_at = meaningful_at & ~np.isin(stem_at, query_stems)
    pair_at = pairs & same_line_at & meaningful_at & np.roll(meaningful_at, -1) & (single_at | np.roll(single_at, -1))
    base = len(stems) + 1
    code_at = np.where([single_at, pair_at], [stem_at * base, stem_at * base + np.roll(stem_at, -1) + 1], -1)
    codes, term_at, counts = _count_shared(code_at, result_at, len(texts))
    term_at[1, ~joined_at] = -1  # A pair across punctuation is evidence, but no phrase.
    term_stems = np.column_stack([codes // base, codes % base - 1])
    query_set = frozenset(query_stems.tolist())
    return Terms(counts, term_stems, query_set, result_at, term_at, stem_at, joined_at, meaningful_at, pieces)


def _pieces(text: str, language: str) -> list[str]:
    """Word, gap, word, gap and so on. Each line ends a phrase."""
    plain = _HIGHLIGHT.sub("", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
    return _WORD.split(segment(plain, language) + "\n")[1:]


def _numbered(items: list[str]) -> tuple[list[str], np.ndarray]:
    """The distinct items, and each item's index among them."""
    numbers = {item: number for number, item in enumerate(dict.fromkeys(items))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, items), np.int64, len(items))


@cache
def _ignored(language: str) -> frozenset[str]:
    filler = _ENGLISH_FILLER.split() if language == "en" else map(fold, stopwordsiso.stopwords(language))
    return stop_words(language) | BOILERPLATE.union(filler)


def _count_shared(
    code_at: np.ndarray, result_at: np.ndarray, results: int
) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
    """The codes that occur in two results or more, their indices in place of `code_at`, and their counts."""
    present = code_at >= 0
    rows = np.broadcast_to(result_at, code_at.shape)[present]
    codes, columns = np.unique(code_at[present], return_inverse=True)
    counts = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(results, len(codes)))
    shared = np.bincount(counts.indices, minlength=len(codes)) > 1
    term_at = np.full(code_at.shape, -1)
    term_at[present] = np.where(shared, np.cumsum(shared) - 1, -1)[columns]
    return codes[shared], term_at, counts[:, np.flatnonzero(shared)]
