"""What grouping and the search index agree a word is."""

import unicodedata
from collections.abc import Callable

import Stemmer

from queryzoo.words import language_name

# `\w` leaves out the vowel signs of Indian scripts, and every other combining mark.
MARKS = "".join(mark for mark in map(chr, range(0x300, 0x2000)) if unicodedata.category(mark).startswith("M"))


def stemmer(language: str) -> Callable[[list[str]], list[str]]:
    """From words to Snowball's stems, where it knows the language. Two threads must not share one."""
    name = language_name(language)
    return Stemmer.Stemmer(name, 0).stemWords if name in Stemmer.algorithms() else list
