"""Calls, turns, and the runs of workflows and suites."""

import time
from collections.abc import Callable, Iterator
from typing import Literal, cast

from .exact_json import JsonObject
from .filters import Filter, query_of
from .resources import Resource, given, segment
from .transport import idle_seconds

FIRST_POLL_SECONDS = 0.1
LONGEST_POLL_SECONDS = 2
LONGEST_WAITING_POLL_SECONDS = 30  # A run that waits for a time can still be cancelled.


class _Work(Resource):
    _path: str

    def get(self, work_id: str) -> JsonObject:
        return self._send("GET", f"{self._path}/{segment(work_id)}")

    def list(self, **filters: Filter) -> Iterator[JsonObject]:
        """Newest first. Takes the route's filters, such as `user`, with `from_` for `from`."""
        return self._transport.pages(self._path, query_of(filters))

    def cancel(self, work_id: str) -> JsonObject:
        return self._change(work_id, "cancel")

    def _start(self, path: str, body: JsonObject, wait: bool, key: str | None) -> JsonObject:
        reply = self._transport.json("POST", path, {**body, "wait": wait}, key=key, waits=wait)
        return cast(JsonObject, reply)

    def _change(self, work_id: str, verb: str, **fields: str | None) -> JsonObject:
        return self._send("POST", f"{self._path}/{segment(work_id)}/{verb}", given(**fields))


class _Runs(_Work):
    def wait(self, run_id: str, *, on_progress: Callable[[JsonObject], object] | None = None) -> JsonObject:
        """Polls a run while it is running, so it holds no connection that a proxy could time out."""
        pause = FIRST_POLL_SECONDS
        while (run := self.get(run_id))["status"] == "running":
            if on_progress:
                on_progress(run)
            longest = min(max(idle_seconds(run), LONGEST_POLL_SECONDS), LONGEST_WAITING_POLL_SECONDS)
            time.sleep(min(pause, longest))
            pause = min(pause * 1.3, longest)
        return run


class Calls(_Work):
    _path = "/v1/calls"

    def create(
        self,
        tool: str,
        arguments: JsonObject | None = None,
        *,
        user: str | None = None,
        variables: JsonObject | None = None,
        mode: str | None = None,
        wait: bool = True,
        idempotency_key: str | None = None,
    ) -> JsonObject:
        """Runs a saved tool until it has ended or awaits a person. A call that fails is a value."""
        body = given(tool=tool, arguments=arguments, user=user, variables=variables, mode=mode)
        return self._start(self._path, body, wait, idempotency_key)

    def retry(
        self,
        call_id: str,
        *,
        newest_version: bool | None = None,
        wait: bool = True,
        idempotency_key: str | None = None,
    ) -> JsonObject:
        """With `newest_version` it uses the tool as it is now, and not the version that failed."""
        body = given(newest_version=newest_version)
        return self._start(f"{self._path}/{segment(call_id)}/retry", body, wait, idempotency_key)

    def approve(self, call_id: str) -> JsonObject:
        return self._change(call_id, "approve")

    def reject(self, call_id: str, reason: str | None = None) -> JsonObject:
        return self._change(call_id, "reject", reason=reason)

    def resolve(
        self, call_id: str, outcome: Literal["succeeded", "failed"], note: str | None = None
    ) -> JsonObject:
        """Records what became of an `unknown` call, or closes a failed one."""
        return self._change(call_id, "resolve", outcome=outcome, note=note)


class Runs(_Runs):
    _path = "/v1/workflow-runs"

    def create(
        self,
        workflow: str,
        input: JsonObject | None = None,
        *,
        user: str | None = None,
        variables: JsonObject | None = None,
        wait: bool = True,
        idempotency_key: str | None = None,
    ) -> JsonObject:
        """Runs a saved workflow until it has ended, awaits a person or waits for a time over 30 s off."""
        body = given(workflow=workflow, input=input, user=user, variables=variables)
        return self._start(self._path, body, wait, idempotency_key)

    def resume(self, run_id: str, *, wait: bool = True, idempotency_key: str | None = None) -> JsonObject:
        """A new run from a failed or unknown one, without what has succeeded. A repeat gives the same."""
        return self._start(f"{self._path}/{segment(run_id)}/resume", {}, wait, idempotency_key)

    def items(self, run_id: str, node: str, *, status: str | None = None) -> Iterator[JsonObject]:
        """The items of a loop, in order."""
        path = f"{self._path}/{segment(run_id)}/nodes/{segment(node)}/items"
        return self._transport.pages(path, given(status=status))


class Turns(_Work):
    _path = "/v1/turns"


class SuiteRuns(_Runs):
    _path = "/v1/suite-runs"

    def create(
        self,
        suite: str,
        *,
        definition: JsonObject | None = None,
        agent_version: int | None = None,
        model: str | None = None,
        repeats: int | None = None,
        wait: bool = True,
        idempotency_key: str | None = None,
    ) -> JsonObject:
        """Runs a suite to its end, however long that takes. A run that fails is a value."""
        body = given(
            suite=suite, definition=definition, agent_version=agent_version, model=model, repeats=repeats
        )
        return self._start(self._path, body, wait, idempotency_key)
