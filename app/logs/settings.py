"""The settings by which a log was prepared. A model keeps them, to prepare later logs in the same way."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from queryzoo.logs.log import ReadOptions
from queryzoo.streams import EncodingError, decoded, open_bytes
from queryzoo.words import fold
from queryzoo.zoo.errors import QueryzooError

CHOICES = {
    "method": ("auto", "similarity", "timeout", "reformulation", "column"),
    "tokenizer": ("unicode", "whitespace"),
    "clicks": ("host", "url"),
}
Synonyms = str | Path | Iterable[Iterable[str]]


@dataclass(frozen=True)
class Preparation:
    """Every setting as it was resolved. It refers to no file."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    method: str = "auto"
    timeout: float = 30.0  # Minutes.
    synonyms: tuple[tuple[str, ...], ...] = ()
    tokenizer: str = "unicode"
    language: str = "en"
    stopwords: tuple[str, ...] = ()
    min_count: int = 1
    clicks: str = "host"
    keep_robots: bool = False

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise QueryzooError(f"The {name} {getattr(self, name)!r} is not known. Use {', '.join(choices)}.")
        if not 0 < self.timeout < float("inf"):
            raise QueryzooError(f"The timeout is {self.timeout}. Give a number of minutes above 0.")
        if self.min_count < 1:
            raise QueryzooError(f"The minimum count is {self.min_count}. Give 1 or more.")

    def summary(self) -> str:
        """One line for each setting, under the name of its option."""
        method = {
            "auto": "auto (similarity, unless a session column is named)",
            "timeout": f"timeout after {self.timeout:g} minutes",
            "reformulation": f"reformulation within {self.timeout:g} minutes, {len(self.synonyms):,} synonym groups",
        }
        lines = [
            f"method: {method.get(self.method, self.method)}",
            f"language: {self.language}",
            f"tokenizer: {self.tokenizer}",
            f"stopwords: {len(self.stopwords):,}",
            f"min-count: {self.min_count:,}",
            f"clicks: {self.clicks}",
        ]
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"synonyms": [list(group) for group in self.synonyms], "stopwords": list(self.stopwords)}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        nested: dict[str, Any] = {
            "reading": ReadOptions(**saved["reading"]),
            "synonyms": tuple(map(tuple, saved["synonyms"])),
            "stopwords": tuple(saved["stopwords"]),
        }
        return cls(**{**saved, **nested})


def session_settings(
    method: str | None = None, timeout: float | None = None, synonyms: Synonyms | None = None
) -> Preparation:
    """The settings that cutting sessions needs. A timeout or synonyms imply the method that uses them."""
    method = method or ("reformulation" if synonyms else "auto" if timeout is None else "timeout")
    if synonyms and method != "reformulation":
        raise QueryzooError(f"The method {method} uses no synonyms. Choose --method reformulation.")
    if timeout is not None and method not in ("timeout", "reformulation"):
        raise QueryzooError(f"The method {method} uses no timeout. Choose --method timeout or reformulation.")
    if isinstance(synonyms, str | Path):
        synonyms = [re.split(r"[,;\t]|=>", line) for line in read_lines(synonyms, "synonym")]
    groups = [tuple(filter(None, (" ".join(fold(word).strip('" ').split()) for word in g))) for g in synonyms or ()]
    minutes = Preparation.timeout if timeout is None else float(timeout)
    return Preparation(method=method, timeout=minutes, synonyms=tuple(group for group in groups if len(group) > 1))


def read_lines(path: str | Path, kind: str) -> list[str]:
    """The lines of a word list, without # comments."""
    return [re.sub(r"(^|\s)#.*", "", line) for line in read_text(path, kind).splitlines()]


def read_text(path: str | Path, kind: str) -> str:
    """A small file of settings, which may begin with a byte-order mark."""
    if not Path(path).is_file():
        raise QueryzooError(f"The {kind} file {path} does not exist. Check the path.")
    try:
        with open_bytes(Path(path)) as file:
            return decoded(file, None).read()
    except EncodingError:
        raise QueryzooError(f"The {kind} file {path} is not UTF-8 text. Save it as UTF-8.") from None
