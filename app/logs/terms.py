"""From queries to terms. Patterns run once for each distinct word."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from queryzoo import words
from queryzoo.cells import texts
from queryzoo.logs.columnar import Lists, find, matches, positions, rewrite, split, take, to_numpy
from queryzoo.logs.settings import Preparation, read_lines

_LETTERS = r"\pL\pN\pM"
_WORD = rf"[\pL\pN][{_LETTERS}]*(?:[-._&'/][\pL\pN][{_LETTERS}]*)*"  # As in wd-40, node.js, at&t and 3/4.
_TERM = rf"({_WORD}(?:\+\+\d*|[+#]))(?:[^{_LETTERS}]|$)|({_WORD})|."  # The first branch keeps c++ and c#.
_ADDRESS = r"^(?:https?:|www\.)|\.(?:com|org|net|edu|gov|mil|info|biz|co\.uk)\b"
_AROUND_SITE = r"^(?:https?:/*)?(?:www\d?\.)?|(?:\.(?:com?|org|net|edu|gov|ac))?\.[a-z]+(?:[/?#:].*|\W*)$"
_ELISION = r"(^| )(?:[cdjlmnst]|qu|un|(?:a|da|de|ne|su)ll)'"
_LANGUAGE_SAMPLE = 20_000  # Distinct queries.


def normalise(queries: pa.Array) -> pa.Array:
    """Queries without distinctions of case, width, composition or spacing: `words.fold`, a column at a time."""

    def fold(text: pa.Array) -> pa.Array:
        text = pc.utf8_lower(pc.utf8_normalize(text, "NFKC"))
        for pattern, plain in {"ß": "ss", "ς": "σ", "[’ʼ]": "'", "[‐‑]": "-", "\u200b": " ", r"\p{Cf}": ""}.items():
            text = pc.replace_substring_regex(text, pattern, plain)
        return text

    queries = rewrite(pc.ascii_lower(queries), ~to_numpy(pc.string_is_ascii(queries)), fold)
    return pc.binary_join(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(queries)), texts([" "])[0])


def tokenize(queries: pa.Array, settings: Preparation) -> tuple[Lists, pa.Array]:
    """Each query's terms, without stop words, and the names of the terms. Queries come as the tokenizer wants them."""
    terms, names = split(queries)
    if settings.tokenizer == "unicode":
        parts, names = split(_space_terms(names, settings.language))
        nested = parts.of(terms.value)
        terms = Lists(terms.owner[nested.owner], nested.value, terms.owners)
    if not settings.stopwords:
        return terms, names
    kept = find(normalise(names), texts(settings.stopwords)) < 0
    value = positions(kept)[terms.value]
    return Lists(terms.owner[value >= 0], value[value >= 0], terms.owners), take(names, np.flatnonzero(kept))


def _space_terms(chunks: pa.Array, language: str) -> pa.Array:
    """Turn what stood between spaces into terms with spaces between them."""

    def site(addresses: pa.Array) -> pa.Array:
        return pc.replace_substring_regex(pc.replace_substring_regex(addresses, _AROUND_SITE, ""), "[./]", " ")

    def segmented(unspaced: pa.Array) -> pa.Array:
        return texts(words.segment(chunk, language) for chunk in unspaced.to_pylist())

    def cut(text: pa.Array) -> pa.Array:
        text = rewrite(text, matches(text, _ADDRESS) & ~matches(text, r"^(?:asp|ado|vb)?\.net\W*$"), site)
        text = rewrite(text, matches(text, r"^\D*/\D*$"), lambda plain: pc.replace_substring(plain, "/", " "))
        text = rewrite(text, matches(text, f"[{words.UNSPACED}]"), segmented)
        text = pc.replace_substring_regex(text, _TERM, r"\1\2 ")
        clitic = _ELISION if language in ("fr", "it", "ca") else "'s( )"
        return pc.replace_substring_regex(text, clitic, r"\1")

    return rewrite(chunks, ~to_numpy(pc.ascii_is_alnum(chunks)), cut)


def guess_language(queries: pa.Array) -> str:
    sample = take(queries, np.arange(0, len(queries), len(queries) // _LANGUAGE_SAMPLE + 1))
    used, names = split(normalise(sample))
    return words.detect_language(dict(zip(names.to_pylist(), np.bincount(used.value).tolist(), strict=True)))


def resolve_stopwords(choice: str | Path | Iterable[str] | None, language: str) -> tuple[str, ...]:
    """The words that "auto", "none", a file or a collection stands for."""
    if choice is None or choice == "none":
        return ()
    if choice == "auto":
        choice = words.stop_words(language) | words.WEB_WORDS
    elif isinstance(choice, str | Path):
        choice = re.findall(r'[^\s,;"]+', " ".join(read_lines(choice, "stop word")))
    return tuple(sorted(set(normalise(texts(choice)).to_pylist())))
