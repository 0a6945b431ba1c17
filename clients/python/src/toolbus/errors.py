from collections.abc import Mapping
from typing import Literal

from .exact_json import JsonObject, loads


class ToolbusError(Exception):
    """A request that did not succeed. The message says what to change."""

    def __init__(self, code: str, detail: str, problem: JsonObject | None = None) -> None:
        super().__init__(detail)
        problem = problem or {}
        self.code = code
        self.status: int | None = problem.get("status")
        self.errors: list[dict[str, str]] = problem.get("errors", [])
        self.retry_after_ms: float | None = problem.get("retry_after_ms")

    @property
    def is_temporary(self) -> bool:
        return self.code in ("unavailable", "rate_limited", "no_connection")


class TurnError(Exception):
    """A turn that failed, was cancelled, or ended without the data that was asked for."""

    def __init__(self, turn: JsonObject) -> None:
        error = turn.get("error", {})
        if turn["status"] == "completed":
            message = f'The turn ended with "{turn["stop_reason"]}" and has no data.'
            error = {"code": "no_data", "message": message}
        super().__init__(error.get("message", f"The turn was {turn['status']}."))
        self.code: str = error.get("code", turn["status"])
        self.turn = turn


class ToolError(Exception):
    """Raised by a tool to say what is known of the call's effect, which decides whether it is tried again."""

    def __init__(
        self, message: str, kind: Literal["refused", "crashed", "busy", "unknown"] = "refused"
    ) -> None:
        super().__init__(message)
        self.kind = kind


class SignatureError(Exception):
    """A webhook that Toolbus did not sign, or signed too long ago."""


def error_of_reply(status: int, headers: Mapping[str, str], body: bytes) -> ToolbusError:
    """The reply may also be a proxy's, or that of some other server."""
    try:
        problem = loads(body)
        return ToolbusError(problem["code"], problem["detail"], {**problem, "status": status})
    except (ValueError, KeyError, TypeError):
        code = "rate_limited" if status == 429 else "unavailable" if 502 <= status <= 504 else "bad_reply"
        seconds = headers.get("retry-after", "")
        detail = f"The server answered {status}, and not as Toolbus does. Check the url and any proxy."
        retry_after_ms = int(seconds) * 1000 if seconds.isdecimal() else None
        return ToolbusError(code, detail, {"status": status, "retry_after_ms": retry_after_ms})
