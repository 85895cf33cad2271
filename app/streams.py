"""From a file's name to its bytes and its text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from queryzoo.limits import ADVICE
from queryzoo.zoo.errors import QueryzooError

SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}
COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh[1-9]1AY": bz2, b"\xfd7zXZ": lzma}
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile, pa.ArrowException)


class EncodingError(QueryzooError):
    """The bytes are not text in the encoding that was tried."""


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """The file's bytes, unpacked."""
    with open_stored(path) as stored:
        yield unpacked(stored)


@contextmanager
def open_stored(path: Path) -> Iterator[Any]:
    """The file as it is stored. Whatever goes wrong while it is read names it."""
    try:
        with path.open("rb") as file:
            if re.search(r"\.(zst|7z|rar|tgz|tar|tar\.\w+)$", path.name.lower()):
                raise QueryzooError("only gzip, bzip2, xz and zip are unpacked. Unpack it first.")
            yield file
    except UnicodeError as error:
        near = ""
        if isinstance(error, UnicodeDecodeError):
            near = f" near {error.object[max(0, error.start - 20) : error.end + 20]!r}"
        raise EncodingError(
            f"{path} is not {getattr(error, 'encoding', 'Unicode').upper()} text{near}. Save it as UTF-8, or name "
            "its encoding with --encoding, such as cp1252 (Western Windows), gb18030 (Chinese) or cp932 (Japanese)."
        ) from error
    except QueryzooError as error:
        raise QueryzooError(f"Cannot read {path}: {error}") from error
    except MemoryError as error:
        raise QueryzooError(f"Cannot read {path}: the memory ran out. {ADVICE}") from error
    except DAMAGE as error:
        raise QueryzooError(f"{path} is damaged or cut short ({error}). Copy or export it again.") from error
    except OSError as error:
        raise QueryzooError(f"Cannot read {path}: {error.strerror or error}.") from error


def unpacked(stored: Any) -> Any:
    start = stored.peek(8)[:8]
    for signature, compression in COMPRESSIONS.items():
        if re.match(signature, start):
            return compression.open(stored)
    if not start.startswith(b"PK\x03\x04"):
        return stored
    archive = zipfile.ZipFile(stored)
    # Leave out folders, and the hidden files that a Mac adds.
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.[^/]*$", name)]
    if {"[Content_Types].xml", "mimetype"}.intersection(names):  # A workbook.
        stored.seek(0)
        return stored
    if len(names) != 1:
        raise QueryzooError(f"it holds {len(names)} files ({', '.join(names)[:200]}). Unzip it and name those to read.")
    try:
        return archive.open(names[0])
    except RuntimeError as error:
        raise QueryzooError("it has a password or an unusual compression. Unzip it first.") from error


def decoded(file: Any, encoding: str | None) -> TextIO:
    start = file.peek(4)[:4]
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif start.startswith(codecs.BOM_UTF8):
        encoding = "utf-8-sig"
    elif encoding is None and b"\0" in start:
        raise UnicodeDecodeError("utf-8", start, 0, 1, "NUL")
    try:
        return io.TextIOWrapper(file, encoding or "utf-8")
    except LookupError as error:
        raise QueryzooError(f"there is no encoding {encoding!r}. Give --encoding a name such as cp1252.") from error


def first_line(path: Path, encoding: str | None) -> str:
    """The start of the first line that is not blank, or nothing if the file is not text."""
    with open_bytes(path) as file:
        start = "" if file.peek(4)[:4] in SIGNATURES else decoded(file, encoding).read(1 << 13)
    return next(filter(str.strip, start.split("\n")), "")
