"""What stands between the network and the application: the socket, the Host check and the size limits."""

import ipaddress
import json
import re
import socket
from collections.abc import Mapping, Sequence
from typing import Any

import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from queryzoo.zoo.errors import QueryzooError

LONGEST_QUERY = 1000
LARGEST_BODY = 8 * 2**20
SAFE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status, headers)


async def _read_body(request: Request) -> bytearray:
    """The request's body, refused as soon as it is known to be too large."""
    too_large = HTTPException(413, f"The request is larger than {LARGEST_BODY >> 20} MiB. Send fewer results.")
    if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_BODY:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut short.") from None
    return body


async def read_json(request: Request) -> Any:
    try:
        return json.loads(await _read_body(request))
    except (ValueError, RecursionError):
        raise QueryzooError("The request's body is not valid JSON.") from None


def count_in(options: Mapping[str, Any], name: str, most: int) -> int | None:
    if (value := options.get(name)) is None:
        return None
    if not (str(value).isdecimal() and len(str(value)) < 10 and 1 <= int(value) <= most):
        raise QueryzooError(f"`{name}` must be a whole number from 1 to {most}.")
    return int(value)


def query_of(*parts: str) -> str:
    query = " ".join(" ".join(parts).split())
    if len(query) > LONGEST_QUERY:
        raise HTTPException(413, f"The query is longer than {LONGEST_QUERY} characters. Shorten it.")
    return query


class Guard:
    """Keeps other web sites out, and marks every response as inert unless it says otherwise.

    A site can point its own name at 127.0.0.1 and then read this server as its own (DNS rebinding).
    Its requests still carry that name, so only known names and bare addresses are answered.
    """

    def __init__(self, app: ASGIApp, hosts: Sequence[str]) -> None:
        self.app, self.hosts = app, {"localhost", *map(self._name, hosts)}

    @staticmethod
    def _name(host: str) -> str:
        return re.sub(r":\d*$", "", host).strip("[]").lower()

    def _known(self, host: str) -> bool:
        try:
            ipaddress.ip_address(self._name(host))
        except ValueError:
            return self._name(host) in self.hosts
        return True

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in SAFE_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self.app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            if not self._known(headers.get("host", "")):
                app = refusal(400, "This server does not answer to that name. Start it with --allow-host NAME.")
            elif "/api/" in scope["path"] and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
                app = refusal(403, "Pages of other sites may not call this API.")
        await app(scope, receive, send_safely)


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Port 0 picks a free one."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise QueryzooError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port or --host."
        ) from None
    # Connections inherit this. Without it, a body waits for the client's delayed acknowledgement of the headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server(app: ASGIApp) -> uvicorn.Server:
    """A server to `run([listener])`. It keeps no access log, because queries are personal data.

    X-Forwarded-For is ignored, because `Identity` must see the address that really connected.
    """
    config = uvicorn.Config(
        app,
        log_level="warning",
        proxy_headers=False,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)
