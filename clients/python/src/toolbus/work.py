"""Calls and workflow runs that a client starts itself, with no conversation."""

from collections.abc import Iterator
from typing import Literal, cast

from .exact_json import JsonObject
from .resources import Resource, given, segment


class _Work(Resource):
    _path: str

    def get(self, work_id: str) -> JsonObject:
        return self._send("GET", f"{self._path}/{segment(work_id)}")

    def list(self, **filters: str | bool | None) -> Iterator[JsonObject]:
        """Newest first. Takes the route's filters, such as `user`."""
        return self._transport.pages(self._path, given(**filters))

    def cancel(self, work_id: str) -> JsonObject:
        return self._change(work_id, "cancel")

    def _start(self, path: str, body: JsonObject, wait: bool, key: str | None) -> JsonObject:
        reply = self._transport.json("POST", path, {**body, "wait": wait}, key=key, waits=wait)
        return cast(JsonObject, reply)

    def _change(self, work_id: str, verb: str, **fields: str | None) -> JsonObject:
        return self._send("POST", f"{self._path}/{segment(work_id)}/{verb}", given(**fields))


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

    def retry(self, call_id: str, *, wait: bool = True, idempotency_key: str | None = None) -> JsonObject:
        return self._start(f"{self._path}/{segment(call_id)}/retry", {}, wait, idempotency_key)

    def approve(self, call_id: str) -> JsonObject:
        return self._change(call_id, "approve")

    def reject(self, call_id: str, reason: str | None = None) -> JsonObject:
        return self._change(call_id, "reject", reason=reason)

    def resolve(
        self, call_id: str, outcome: Literal["succeeded", "failed"], note: str | None = None
    ) -> JsonObject:
        """Records what became of an `unknown` call, or closes a failed one."""
        return self._change(call_id, "resolve", outcome=outcome, note=note)


class Runs(_Work):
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
        """Runs a saved workflow until it has ended or awaits a person. A run that fails is a value."""
        body = given(workflow=workflow, input=input, user=user, variables=variables)
        return self._start(self._path, body, wait, idempotency_key)
