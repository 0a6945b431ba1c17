"""Agents, suites and schedules, which are saved by name and keep their versions."""

from collections.abc import Iterator
from datetime import datetime
from typing import cast
from urllib.parse import urlencode

from .exact_json import JsonObject
from .filters import Filter, query_of
from .resources import Resource, given, segment


class _Definitions(Resource):
    _path: str

    def get(self, name: str, version: int | None = None) -> JsonObject:
        return self._send("GET", self._path_of(name) + ("" if version is None else f"/versions/{version}"))

    def versions(self, name: str) -> Iterator[JsonObject]:
        """Newest first."""
        return self._transport.pages(f"{self._path_of(name)}/versions")

    def list(self, **filters: Filter) -> Iterator[JsonObject]:
        """Takes the route's filters, such as `include_drafts` for agents."""
        return self._transport.pages(self._path, query_of(filters))

    def restore(self, name: str, version: int, *, if_match: str | None = None) -> JsonObject:
        """Saves an earlier version again."""
        return self._change(
            "POST", f"{self._path_of(name)}/versions/{version}/restore", None, if_match=if_match
        )

    def delete(self, name: str) -> None:
        self._send("DELETE", self._path_of(name))

    def _path_of(self, name: str) -> str:
        return f"{self._path}/{segment(name)}"

    def _change(
        self,
        method: str,
        path: str,
        body: JsonObject | None,
        *,
        if_match: str | None = None,
        key: str | None = None,
    ) -> JsonObject:
        conditions = given(**{"if-match": if_match})
        return cast(JsonObject, self._transport.json(method, path, body, key=key, conditions=conditions))


class Agents(_Definitions):
    _path = "/v1/agents"

    def save(
        self, name: str, definition: JsonObject, *, draft: bool = False, if_match: str | None = None
    ) -> JsonObject:
        """With `draft`, the new version serves nobody until it is published."""
        path = self._path_of(name) + ("?draft=true" if draft else "")
        return self._change("PUT", path, definition, if_match=if_match)

    def publish(
        self, name: str, version: int, *, suite: str | None = None, if_match: str | None = None
    ) -> JsonObject:
        """Makes a draft or an earlier version serve. It raises `conflict` unless that has passed `suite`."""
        body = given(version=version, suite=suite)
        return self._change("POST", f"{self._path_of(name)}/publish", body, if_match=if_match)


class Suites(_Definitions):
    _path = "/v1/suites"

    def save(self, name: str, definition: JsonObject, *, if_match: str | None = None) -> JsonObject:
        return self._change("PUT", self._path_of(name), definition, if_match=if_match)

    def add_case(
        self, suite: str, conversation_id: str, *, name: str | None = None, idempotency_key: str | None = None
    ) -> JsonObject:
        """Records a conversation as the suite's last case."""
        body = given(conversation_id=conversation_id, name=name)
        return self._change("POST", f"{self._path_of(suite)}/cases", body, key=idempotency_key)


class Schedules(_Definitions):
    _path = "/v1/schedules"

    def save(self, name: str, definition: JsonObject, *, if_match: str | None = None) -> JsonObject:
        return self._change("PUT", self._path_of(name), definition, if_match=if_match)

    def runs(self, name: str) -> Iterator[JsonObject]:
        """What became of its recent due times, newest first."""
        return self._transport.pages(f"{self._path_of(name)}/runs")

    def preview(
        self, cron: str, *, time_zone: str | None = None, after: str | datetime | None = None
    ) -> JsonObject:
        """A cron expression in words, with its next times. Nothing is saved."""
        query = query_of({"cron": cron, "time_zone": time_zone, "after": after})
        return self._send("GET", f"/v1/schedule-previews?{urlencode(query)}")
