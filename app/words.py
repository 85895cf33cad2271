"""Languages, their stop words, and finding words in scripts that are written without spaces."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from queryzoo.zoo.errors import QueryzooError

_NAMES = """ar:arabic bg:bulgarian bn:bengali ca:catalan cs:czech da:danish de:german el:greek en:english eo:esperanto
es:spanish et:estonian eu:basque fa:persian fi:finnish fr:french ga:irish he:hebrew hi:hindi hr:croatian hu:hungarian
hy:armenian id:indonesian it:italian ja:japanese ko:korean lt:lithuanian lv:latvian ne:nepali nl:dutch no:norwegian
pl:polish pt:portuguese ro:romanian ru:russian sk:slovak sl:slovenian sr:serbian st:sesotho sv:swedish ta:tamil th:thai
tr:turkish uk:ukrainian ur:urdu vi:vietnamese yi:yiddish zh:chinese"""
LANGUAGES: Mapping[str, str] = {pair[:2]: pair[3:] for pair in _NAMES.split()}  # ISO 639-1 code to English name.

WEB_WORDS = frozenset({"www", "ww", "wwww", "http", "https", "com", "org", "htm"})  # Left of typed addresses.

# Character ranges, spelled so that both `re` and RE2 read them.
HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
KANA = "\u3041-\u30fa\u30fc-\u30ff"
UNSPACED = HAN + KANA + "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # With Thai, Lao, Burmese and Khmer.


def language_code(language: str) -> str:
    """The two-letter code of a language given as "de", "de-AT" or "German"."""
    name = re.split("[-_]", language.strip().lower())[0]
    codes = {english: code for code, english in LANGUAGES.items()} | {"nb": "no", "nn": "no"}
    code = codes.get(name, name)
    if code not in LANGUAGES:
        raise QueryzooError(f"The language {language!r} is not known. Use one of: {', '.join(LANGUAGES)}.")
    return code


def language_name(language: str) -> str:
    """The English name in lower case, as Snowball's stemmers are called."""
    return LANGUAGES[language_code(language)]


def fold(word: str) -> str:
    """A word without distinctions of case, width or composition."""
    return unicodedata.normalize("NFKC", word).replace("İ", "i").casefold()


@cache
def stop_words(language: str) -> frozenset[str]:
    """A language's function words, both as they are spelled and folded. Empty where no list is known."""
    code = language_code(language)
    if code in _function_words():
        words = _function_words()[code].split()
    else:
        import stopwordsiso

        words = list(stopwordsiso.stopwords(code))
    return frozenset([*words, *map(fold, words)])


@cache
def _function_words() -> dict[str, str]:
    return tomllib.loads((Path(__file__).parent / "assets" / "function-words.toml").read_text(encoding="utf-8"))


def detect_language(counts: Mapping[str, int]) -> str:
    """The language of folded words with these counts, by script or by stop words. English unless there is evidence."""
    total = sum(counts.values())

    def written_in(script: str) -> int:
        found = re.compile(f"[{script}]").search
        return sum(count for word, count in counts.items() if found(word))

    if (ideographic := written_in(HAN + KANA)) > total / 5:
        return "ja" if written_in(KANA) > ideographic / 10 else "zh"
    for code, script in {"th": "\u0e00-\u0e7f", "ko": "\uac00-\ud7a3"}.items():
        if written_in(script) > total / 5:
            return code

    def evidence(code: str) -> int:
        # A lone Latin letter may be a size, a longer word English ("care" in Romanian), and any one word a name.
        longest = 20 if code in _function_words() else 3
        found = stop_words(code) & counts.keys()
        hits = [counts[word] for word in found if 1 < len(word) <= longest or not word.isascii()]
        return sum(hits) - max(hits, default=0)

    best = max(["en", *_function_words(), *LANGUAGES], key=evidence)  # Ties go to the first.
    return best if evidence(best) >= max(2, total / 100) else "en"


def segment(text: str, language: str | None = None) -> str:
    """The text with spaces around the words of Chinese, Japanese, Thai, Lao, Burmese and Khmer.

    Han characters are read as Chinese unless kana stand beside them or the language is "ja".
    """

    def spaced(run: re.Match[str]) -> str:
        if language != "ja" and re.fullmatch(f"[{HAN}]+", run[0]):
            from rjieba import cut

            return f" {' '.join(cut(run[0]))} "
        from icu4py.breakers import WordBreaker

        return f" {' '.join(WordBreaker(run[0], 'ja'))} "

    return text if text.isascii() else re.sub(f"[{UNSPACED}]{{1,200}}", spaced, text)
