import copy
import random
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import httpx

from .errors import ToolbusError, error_of_reply
from .events import Event, read_events
from .exact_json import JsonObject, dumps, loads

REQUEST_BYTES = 4 * 1024 * 1024
SILENCE_SECONDS = 45  # Three of the server's heartbeats.
LONG_WAIT_SECONDS = 30


class RawBody(NamedTuple):
    data: bytes
    media_type: str


class Retries:
    """Decides, over one run of failures, whether to try again, and waits until then."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self.reset()

    def reset(self) -> None:
        self._deadline: float | None = None
        self._backoff = 0.1

    def after(self, error: ToolbusError) -> None:
        self._deadline = self._deadline or time.monotonic() + self._patience
        pause = max((error.retry_after_ms or 0) / 1000, self._backoff * random.uniform(0.5, 1))
        if not error.is_temporary or time.monotonic() + pause > self._deadline:
            raise error
        self._backoff = min(self._backoff * 2, 1)
        time.sleep(pause)


class Transport:
    def __init__(self, url: str, api_key: str, patience: float) -> None:
        self.patience = patience
        self._actor: str | None = None
        self._http = httpx.Client(
            base_url=url,
            headers={"authorization": f"Bearer {api_key}"},
            # Each running turn holds a connection, and a function's result must never wait for one.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
        )

    def with_actor(self, actor: str) -> "Transport":
        """Shares this one's connections."""
        acting = copy.copy(self)
        acting._actor = actor
        return acting

    def json(
        self,
        method: str,
        path: str,
        body: JsonObject | RawBody | None = None,
        *,
        key: str | None = None,
        patience: float | None = None,
        conditions: dict[str, str] | None = None,
        waits: bool = False,
    ) -> Any:
        """Only for what is harmless to repeat under one Idempotency-Key.

        `waits`: the answer comes only when the work has settled, however long that takes.
        """
        key = key or str(uuid.uuid4())
        retries = Retries(self.patience if patience is None else patience)
        while True:
            try:
                with self._open(method, path, body, key, "application/json", conditions, waits) as response:
                    reply = loads(response.read() or b"null")
                # A 202 comes for a run that waits for a distant time, and from a gateway that is stopping.
                if not waits or response.status_code != 202 or idle_seconds(reply) > LONG_WAIT_SECONDS:
                    return reply
                if "wait_until" in reply:
                    time.sleep(1)  # The server's clock may take the time for a distant one.
                retries.reset()
            except ToolbusError as error:
                retries.after(error)

    def pages(self, path: str, query: JsonObject | None = None) -> Iterator[JsonObject]:
        paging: JsonObject = {}
        while True:
            page = self.json("GET", f"{path}?{urlencode({**(query or {}), **paging})}")
            yield from page["data"]
            if not page["next_cursor"]:
                return
            paging = {"cursor": page["next_cursor"]}

    def download(self, path: str) -> Iterator[bytes]:
        """Over as many connections as it takes."""
        retries, offset = Retries(self.patience), 0
        while True:
            try:
                with self._open("GET", f"{path}?offset={offset}", None, None, "") as response:
                    for chunk in response.iter_bytes():
                        retries.reset()
                        offset += len(chunk)
                        yield chunk
                return
            except ToolbusError as error:
                retries.after(error)

    def events(
        self,
        method: str,
        path: str,
        on_open: Callable[[httpx.Response], None],
        body: JsonObject | None = None,
        key: str | None = None,
    ) -> Iterator[Event]:
        """One connection's events. Its end is raised as an error: a reader that has enough stops first."""
        with self._open(method, path, body, key, "text/event-stream") as response:
            on_open(response)
            yield from read_events(response.iter_bytes())
        raise self._no_answer("the stream ended")

    def close(self) -> None:
        self._http.close()

    @contextmanager
    def _open(
        self,
        method: str,
        path: str,
        body: JsonObject | RawBody | None,
        key: str | None,
        expected_type: str,
        conditions: dict[str, str] | None = None,
        waits: bool = False,
    ) -> Iterator[httpx.Response]:
        raw = body if body is None or isinstance(body, RawBody) else _encoded(body)
        content = raw.data if raw else None
        headers = {"content-type": raw.media_type} if raw else {}
        headers.update(conditions or {})
        if self._actor is not None:
            headers["toolbus-actor"] = f"UTF-8''{quote(self._actor, safe='')}"
        if key and (method == "POST" or conditions):
            headers["idempotency-key"] = key
        timeout = httpx.Timeout(SILENCE_SECONDS, read=None if waits else SILENCE_SECONDS)
        try:
            with self._http.stream(
                method, path, content=content, headers=headers, timeout=timeout
            ) as response:
                is_expected = response.headers.get("content-type", "").startswith(expected_type)
                if response.status_code != 204 and not (response.is_success and is_expected):
                    raise error_of_reply(response.status_code, response.headers, response.read())
                yield response
        except httpx.TransportError as error:
            raise self._no_answer(str(error)) from error

    def _no_answer(self, reason: str) -> ToolbusError:
        return ToolbusError("no_connection", f"No answer from Toolbus at {self._http.base_url}: {reason}")


def idle_seconds(run: JsonObject) -> float:
    """How long a run still waits for a time."""
    until = run.get("wait_until")
    return datetime.fromisoformat(until.replace("Z", "+00:00")).timestamp() - time.time() if until else 0


def _encoded(body: JsonObject) -> RawBody:
    content = dumps(body)
    if len(content) > REQUEST_BYTES:
        raise ToolbusError("too_large", f"A request must be at most {REQUEST_BYTES} bytes as JSON.")
    return RawBody(content, "application/json")
