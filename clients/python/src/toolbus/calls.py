"""Runs one call that a worker has taken."""

import logging
import threading
from contextlib import suppress
from typing import Any

from .call_files import with_uploaded_files
from .errors import ToolbusError, ToolError
from .exact_json import JsonObject
from .files import Files
from .tools import Context, Tool
from .transport import Transport

MESSAGE_CHARS = 10_000
UNSENDABLE = ("too_large", "invalid_request")
REFUSALS = (*UNSENDABLE, "conflict", "not_found")
log = logging.getLogger("toolbus")


def outcome_of(
    tool: Tool[..., Any] | None, call: JsonObject, aborted: threading.Event, files: Files
) -> JsonObject:
    if tool is None:
        return _failure("busy", f'The worker has no function for "{call["tool"]}".')
    context = Context(
        id=call["id"],
        idempotency_key=call["idempotency_key"],
        attempt=call["attempt"],
        conversation_id=call.get("conversation_id"),
        traceparent=call["traceparent"],
        aborted=aborted,
        user=call.get("user"),
    )
    try:
        return {"output": tool.run(call["arguments"], context, files.download)}
    except ToolError as error:
        return _failure(error.kind, str(error))
    except BaseException as error:  # A cancelled coroutine and sys.exit() must be answered too.
        log.info("Call %s of %s raised", call["id"], tool.name, exc_info=True)
        # A function that was stopped halfway may already have had its effect.
        return _failure("unknown" if aborted.is_set() else "crashed", f"{type(error).__name__}: {error}")


def submit(transport: Transport, call: JsonObject, outcome: JsonObject) -> None:
    """Keeps trying for as long as the attempt could still be open."""

    def send(fields: JsonObject) -> None:
        body = {"token": call["token"], **fields}
        transport.json("POST", f"/v1/calls/{call['id']}/result", body, patience=call["timeout_ms"] / 1000)

    files = Files(transport)
    uploaded: list[str] = []
    try:
        if "output" in outcome:
            output, uploaded = with_uploaded_files(outcome["output"], files, call)
            outcome = {"output": output}
        send(outcome)
    except (ToolbusError, TypeError, ValueError, RecursionError) as error:
        if not isinstance(error, ToolbusError) or error.code in REFUSALS:
            # Nothing holds the files of a refused result, so they would outlast its conversation and user.
            for file_id in uploaded:
                with suppress(ToolbusError):
                    files.delete(file_id)
        if isinstance(error, ToolbusError) and error.code not in UNSENDABLE:
            raise
        send(_failure("unknown", f"The function ran, but its result cannot be sent. {error}"))


def _failure(kind: str, message: str) -> JsonObject:
    return {"error": {"kind": kind, "message": message[:MESSAGE_CHARS]}}
