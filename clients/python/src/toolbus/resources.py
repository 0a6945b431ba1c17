"""End users, their accounts, and the keys and records that go with them."""

import time
from collections.abc import Iterator
from typing import cast
from urllib.parse import quote

from .exact_json import JsonObject
from .filters import Filter, query_of
from .transport import Transport

ERASURE_POLL_SECONDS = 0.5


def segment(text: str) -> str:
    """For one part of a path. Dots are encoded too, or httpx would resolve an id of `..`."""
    return quote(text, safe="").replace(".", "%2E")


def given(**fields: object) -> JsonObject:
    return {name: value for name, value in fields.items() if value is not None}


class Resource:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def _send(self, method: str, path: str, body: JsonObject | None = None) -> JsonObject:
        return cast(JsonObject, self._transport.json(method, path, body))


class Users(Resource):
    def list(self, *, prefix: str | None = None) -> Iterator[JsonObject]:
        return self._transport.pages("/v1/users", given(prefix=prefix))

    def get(self, user: str) -> JsonObject:
        return self._send("GET", _path_of(user))

    def save(self, user: str, *, limits: JsonObject) -> JsonObject:
        return self._send("PUT", _path_of(user), {"limits": limits})

    def delete(self, user: str) -> None:
        """Cancels and erases all that is theirs, and returns once it is gone."""
        # Only a 202, which says that the erasure goes on, has a body.
        if self._transport.json("DELETE", _path_of(user)) is None:
            return
        while self.get(user).get("erasing"):
            time.sleep(ERASURE_POLL_SECONDS)

    def get_defaults(self) -> JsonObject:
        return self._send("GET", "/v1/user-defaults")

    def save_defaults(self, *, limits: JsonObject) -> JsonObject:
        return self._send("PUT", "/v1/user-defaults", {"limits": limits})


class Connectors(Resource):
    def list(self) -> Iterator[JsonObject]:
        return self._transport.pages("/v1/connectors")

    def get(self, name: str) -> JsonObject:
        return self._send("GET", f"/v1/connectors/{segment(name)}")

    def save(self, name: str, definition: JsonObject) -> JsonObject:
        return self._send("PUT", f"/v1/connectors/{segment(name)}", definition)

    def delete(self, name: str) -> None:
        self._send("DELETE", f"/v1/connectors/{segment(name)}")


class Connections(Resource):
    """Each user's accounts, by the name of the connector."""

    def list(self, user: str) -> Iterator[JsonObject]:
        return self._transport.pages(f"{_path_of(user)}/connections")

    def save(
        self,
        user: str,
        name: str,
        *,
        access_token: str,
        refresh_token: str | None = None,
        expires_in: int | None = None,
    ) -> JsonObject:
        """Stores tokens that you already have."""
        body = given(access_token=access_token, refresh_token=refresh_token, expires_in=expires_in)
        return self._send("PUT", _connection_path_of(user, name), body)

    def link(self, user: str, name: str) -> JsonObject:
        """Gives the `url` at which the user consents."""
        return self._send("POST", f"{_connection_path_of(user, name)}/link")

    def confirm(self, user: str, name: str, confirmation: str) -> JsonObject:
        """Says that it was this user who came back to the connector's `return_url`."""
        body = {"confirmation": confirmation}
        return self._send("POST", f"{_connection_path_of(user, name)}/confirm", body)

    def delete(self, user: str, name: str) -> None:
        self._send("DELETE", _connection_path_of(user, name))


class Keys(Resource):
    def create(
        self,
        *,
        name: str | None = None,
        scopes: list[str] | None = None,
        tools: list[str] | None = None,
        agents: list[str] | None = None,
        user: str | None = None,
    ) -> JsonObject:
        """It is not tried again, because a repeat would make a second key."""
        body = given(name=name, scopes=scopes, tools=tools, agents=agents, user=user)
        return cast(JsonObject, self._transport.json("POST", "/v1/keys", body, patience=0))

    def list(self) -> Iterator[JsonObject]:
        return self._transport.pages("/v1/keys")

    def delete(self, key_id: str) -> None:
        self._send("DELETE", f"/v1/keys/{segment(key_id)}")


class Audit(Resource):
    def list(self, **filters: Filter) -> Iterator[JsonObject]:
        """Newest first. Takes the route's filters, with `from_` for `from`."""
        return self._transport.pages("/v1/audit", query_of(filters))


def _path_of(user: str) -> str:
    return f"/v1/users/{segment(user)}"


def _connection_path_of(user: str, name: str) -> str:
    return f"{_path_of(user)}/connections/{segment(name)}"
