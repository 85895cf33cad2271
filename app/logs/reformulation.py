"""The paper's rule for where a session ends: at a query that is no reformulation of the one before.

The kinds of reformulation are Huang and Efthimiadis's (2009), with a synonym file in the place of WordNet.
"""

from collections import defaultdict
from collections.abc import Callable

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer
from numpy.typing import NDArray

from queryzoo.logs.columnar import Mask, take, to_numpy
from queryzoo.logs.settings import Preparation
from queryzoo.words import language_name

# Conditions on the forms of two queries, a and b. Each is tried both ways round.
RULES = {
    "only spaces or punctuation differ": "a.bare = b.bare",
    "words reordered, added or removed": "list_has_all(a.words, b.words)",
    "address stripped": "a.site = b.site",
    "equal stems": "a.stems = b.stems",
    "acronym": "len(a.words) > 1 AND a.initials = b.bare",
    "word-by-word prefixes": """len(a.words) = len(b.words) AND list_bool_and(list_transform(
        list_zip(a.words, b.words), lambda pair: starts_with(pair[1], pair[2]) OR starts_with(pair[2], pair[1])))""",
    "substring or superstring": "starts_with(a.text, b.text) OR ends_with(a.text, b.text)",
    "related words": """len(a.senses) = len(b.senses) AND list_bool_and(list_transform(
        list_zip(a.senses, b.senses), lambda pair: list_has_any(pair[1], pair[2])))""",
    "spelling": "CASE WHEN abs(length(a.text) - length(b.text)) <= 2 THEN levenshtein(a.text, b.text) <= 2 END",
}


def breaks(queries: pa.Array, gap: NDArray[np.float64], settings: Preparation) -> Mask:
    """Which of these consecutive queries start a session, given the seconds before each."""
    forms = _forms(queries, settings)
    close = np.flatnonzero(gap[1:] <= 60 * settings.timeout) + 1
    earlier, later = take(forms, close - 1), take(forms, close)
    pairs = pa.table({"a": pa.concat_arrays([earlier, later]), "b": pa.concat_arrays([later, earlier])})
    any_rule = " OR ".join(f"({rule})" for rule in RULES.values())
    with duckdb.connect() as database:
        # An empty query is a part of every other, so it would link them all.
        judged = database.from_arrow(pairs).project(
            f"a.text = b.text OR (a.bare != '' AND b.bare != '' AND ({any_rule}))"
        )
        linked = to_numpy(pa.table(judged)[0])
    broken = np.ones(len(gap), bool)
    broken[close] = ~linked.reshape(2, -1).any(axis=0)
    return broken


def _forms(queries: pa.Array, settings: Preparation) -> pa.StructArray:
    def without(pattern: str, text: pa.Array = queries, by: str = "") -> pa.Array:
        return pc.replace_substring_regex(text, pattern, by)

    spaced = _spaced(queries)
    words = pc.utf8_split_whitespace(spaced)
    forms = {
        "text": queries,
        "bare": without(" ", spaced),
        "site": without(r"^(?:https?:?/*\s*)?(?:www[. ])?|(?:\.[a-z]{2,3})+/?$|\shttps?$"),
        "initials": without(r"(\S)\S*\s*", spaced, r"\1"),
        "words": words,
        "stems": _each_word(words, _stemmer(settings.language), pa.string()),
        "senses": _senses(spaced, settings.synonyms),
    }
    return pa.StructArray.from_arrays(list(forms.values()), list(forms))


def _each_word(words: pa.ListArray, change: Callable[[str], object], result: pa.DataType) -> pa.ListArray:
    codes, distinct = (coded := pc.dictionary_encode(words.flatten())).indices, coded.dictionary
    return pa.ListArray.from_arrays(words.offsets, pa.array(map(change, distinct.to_pylist()), result).take(codes))


def _stemmer(language: str) -> Callable[[str], str]:
    name = language_name(language)
    return Stemmer.Stemmer(name).stemWord if name in Stemmer.algorithms() else str


def _senses(spaced: pa.Array, synonyms: tuple[tuple[str, ...], ...]) -> pa.ListArray:
    """For each word or listed phrase, itself and the groups that it belongs to."""
    groups = defaultdict(list)
    for number, group in enumerate(synonyms):
        for entry in _spaced(pa.array(group)).to_pylist():
            groups[entry.replace(" ", "_")].append(f"#{number}")
    padded = pc.binary_join_element_wise("", spaced, "", " ")
    for phrase in sorted((entry for entry in groups if "_" in entry), key=len, reverse=True):
        padded = pc.replace_substring(padded, f" {phrase.replace('_', ' ')} ", f" {phrase} ")
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(padded))
    return _each_word(words, lambda word: [word, *groups.get(word, ())], pa.list_(pa.string()))


def _spaced(text: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(pc.replace_substring_regex(text, r"[^\pL\pN\pM]+", " "))
