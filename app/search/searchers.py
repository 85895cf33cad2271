"""Who is searching, and the log of what they do."""

import ipaddress
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from starlette.exceptions import HTTPException
from starlette.requests import Request

from queryzoo.output import replacing
from queryzoo.zoo.errors import QueryzooError

LOOPBACK = ("127.0.0.1", "::1")


@dataclass(frozen=True)
class Identity:
    """One fixed `user`, or a `header` that is believed only from the addresses or networks in `proxies`."""

    user: str | None = None
    header: str | None = None
    proxies: Sequence[str] = LOOPBACK

    def __post_init__(self) -> None:
        if self.user is not None and self.header is not None:
            raise QueryzooError("Choose one of --user and --user-header.")
        for proxy in self.proxies:
            try:
                ipaddress.ip_network(proxy)
            except ValueError:
                raise QueryzooError(
                    f"A proxy is an IP address or a network such as 10.0.0.0/24, not {proxy!r}."
                ) from None

    def of(self, request: Request) -> str | None:
        if "user" in request.query_params:
            raise QueryzooError("A request cannot name a user. The server's --user or --user-header says who searches.")
        if self.header is None or not (values := request.headers.getlist(self.header)):
            return self.user
        peer = request.client and ipaddress.ip_address(request.client.host)
        if not (peer and any(peer in ipaddress.ip_network(proxy) for proxy in self.proxies)):
            raise HTTPException(403, f"Only the proxy may set {self.header}. Name its address with --proxy.")
        if len(values) > 1:  # The proxy has added its own to the searcher's.
            raise QueryzooError(f"The request has {self.header} twice. The proxy must replace that header.")
        return values[0].encode("latin-1").decode(errors="replace").strip() or None


class SearchLog:
    """JSON Lines with a user, query, time and URL in each, which only its owner may read."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if self.path.suffix.lower() != ".jsonl":
            raise QueryzooError(f"The log is written as JSON Lines. Give it a name like {self.path.stem}.jsonl.")
        try:
            with self._open(self.path) as file:
                file.seek(0)
                first = file.readline(16)
        except (OSError, UnicodeError) as error:
            raise QueryzooError(f"The log {path} cannot be written: {error}.") from None
        if first and not first.startswith('{"user": '):
            raise QueryzooError(f"{path} is not a log of this server. Choose another name.")

    @staticmethod
    def _open(path: Path) -> TextIO:
        return open(path, "a+", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600))

    def append(self, user: str | None, query: str, url: str = "") -> None:
        """The file is opened anew each time, so that it can be rotated."""
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        row = json.dumps({"user": user or "", "query": query, "time": time, "url": url}, ensure_ascii=False)
        with self._open(self.path) as file:
            file.write(row.encode(errors="replace").decode() + "\n")

    def erase(self, user: str) -> None:
        theirs = json.dumps({"user": user}, ensure_ascii=False)[:-1] + ","
        with self._open(self.path) as old, replacing(self.path) as scratch, self._open(scratch) as new:
            old.seek(0)
            new.writelines(line for line in old if not line.startswith(theirs))
