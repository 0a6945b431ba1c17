import math
import socket
import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

import httpx

from .calls import log, outcome_of, submit
from .errors import ToolbusError
from .exact_json import JsonObject
from .files import Files
from .tools import Tool
from .transport import Retries, Transport

HANDOVER_SECONDS = 2  # How long a stream that has been replaced gets to deliver its last calls.


class Worker:
    """Takes calls from a stream that it keeps open, and runs each once, in a thread of its own."""

    def __init__(
        self, transport: Transport, query: dict[str, str], tools: Mapping[str, Tool[..., Any]]
    ) -> None:
        self._transport = transport
        self._tools = tools
        self._id = str(uuid.uuid4())
        self._running: dict[str, tuple[threading.Thread, threading.Event]] = {}
        self._socket: socket.socket | None = None
        self._error: ToolbusError | None = None
        self._ready, self._closing, self._closed = threading.Event(), threading.Event(), threading.Event()
        self._taking = self._start_stream(query, until=self._closing)
        self._ready.wait()
        if self._error:
            raise self._error

    @property
    def is_alive(self) -> bool:
        return self._taking.is_alive()

    def wait(self) -> None:
        """Blocks until it is closed. Raises if Toolbus refuses it for good, as when its key is revoked."""
        self._taking.join()
        if self._error:
            raise self._error
        self._closed.wait()

    def close(self) -> None:
        """Takes no more calls, and returns when those that run have ended."""
        if self._closing.is_set():
            return
        self._closing.set()
        # A stream that asks for nothing replaces the first, and shows that running calls still have a worker.
        self._start_stream({}, until=self._closed)
        self._taking.join(HANDOVER_SECONDS)
        for thread, _ in list(self._running.values()):
            if thread is not threading.current_thread():
                thread.join()
        self._closed.set()
        self._hang_up()

    def _hang_up(self) -> None:
        """Closing a socket would not wake the thread that reads it."""
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _start_stream(self, query: dict[str, str], until: threading.Event) -> threading.Thread:
        path = f"/v1/worker/calls?{urlencode({**query, 'worker_id': self._id})}"
        thread = threading.Thread(target=self._follow, args=(path, until), name="toolbus-worker", daemon=True)
        thread.start()
        return thread

    def _follow(self, path: str, until: threading.Event) -> None:
        starting, returning = Retries(self._transport.patience), Retries(math.inf)

        def on_open(response: httpx.Response) -> None:
            returning.reset()
            self._socket = response.extensions["network_stream"].get_extra_info("socket")
            if self._closed.is_set():
                self._hang_up()

        try:
            while not until.is_set():
                try:
                    for event in self._transport.events("GET", path, on_open):
                        self._heed(event.name, event.data)
                except ToolbusError as error:
                    if not until.is_set():
                        (returning if self._ready.is_set() else starting).after(error)
        except ToolbusError as error:
            self._error = error
        finally:
            self._ready.set()

    def _heed(self, name: str, data: JsonObject) -> None:
        if name == "ready":
            self._ready.set()
        elif name == "abort" and (running := self._running.get(data["token"])):
            running[1].set()
        elif name == "call":
            aborted = threading.Event()
            # No daemon, so a script that has reached its end still finishes the call.
            thread = threading.Thread(
                target=self._run, args=(data, aborted), name="toolbus-call", daemon=False
            )
            self._running[data["token"]] = (thread, aborted)
            thread.start()

    def _run(self, call: JsonObject, aborted: threading.Event) -> None:
        # Toolbus says so too, unless it is out of reach.
        timer = threading.Timer(call["timeout_ms"] / 1000, aborted.set)
        timer.start()
        try:
            outcome = outcome_of(self._tools.get(call["function"]), call, aborted, Files(self._transport))
            submit(self._transport, call, outcome)
        except ToolbusError as error:
            log.warning("Toolbus did not get the result of call %s: %s", call["id"], error)
        finally:
            timer.cancel()
            del self._running[call["token"]]
