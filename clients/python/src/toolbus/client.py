import copy
import os
import threading
import uuid
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from .definitions import Agents, Schedules, Suites
from .exact_json import JsonObject
from .files import Files
from .insights import Insights
from .resources import Audit, Connections, Connectors, Keys, Users, given
from .sequence import Sequence
from .tool_search import ToolSearch
from .tools import Tool
from .transport import Transport
from .work import Calls, Runs, SuiteRuns, Turns
from .worker import Worker


def connect(
    url: str | None = None, api_key: str | None = None, *, actor: str | None = None, patience: float = 30
) -> "Toolbus":
    """Returns once Toolbus answers. `patience` is how many seconds a request tries through an outage."""
    url = url or os.environ.get("TOOLBUS_URL") or "http://127.0.0.1:8080"
    api_key = (api_key or os.environ.get("TOOLBUS_API_KEY", "")).strip()
    if not url.lower().startswith(("http://", "https://")):
        raise ValueError("url must be an http or https URL, such as http://127.0.0.1:8080.")
    if not api_key:
        raise ValueError("api_key is required, unless TOOLBUS_API_KEY is set.")
    transport = Transport(url, api_key, patience)
    transport.json("GET", "/healthz", patience=min(patience, 3))
    return Toolbus(transport if actor is None else transport.with_actor(actor))


class Toolbus:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._group = str(uuid.uuid4())
        # By key, not by name: two conversations may have different functions of one name.
        self._own_tools: dict[str, Tool[..., Any]] = {}
        self._own_workers: list[Worker] = []
        self._workers: list[Worker] = []
        self._lock = threading.Lock()

    @property
    def calls(self) -> Calls:
        return Calls(self._transport)

    @property
    def runs(self) -> Runs:
        return Runs(self._transport)

    @property
    def schedules(self) -> Schedules:
        return Schedules(self._transport)

    @property
    def turns(self) -> Turns:
        return Turns(self._transport)

    @property
    def agents(self) -> Agents:
        return Agents(self._transport)

    @property
    def suites(self) -> Suites:
        return Suites(self._transport)

    @property
    def suite_runs(self) -> SuiteRuns:
        return SuiteRuns(self._transport)

    @property
    def insights(self) -> Insights:
        return Insights(self._transport)

    @property
    def files(self) -> Files:
        return Files(self._transport)

    @property
    def tool_search(self) -> ToolSearch:
        return ToolSearch(self._transport)

    @property
    def users(self) -> Users:
        return Users(self._transport)

    @property
    def connectors(self) -> Connectors:
        return Connectors(self._transport)

    @property
    def connections(self) -> Connections:
        return Connections(self._transport)

    @property
    def keys(self) -> Keys:
        return Keys(self._transport)

    @property
    def audit(self) -> Audit:
        return Audit(self._transport)

    def with_actor(self, actor: str) -> "Toolbus":
        """The same client, acting for this person in the audit log. It shares connections and workers."""
        acting = copy.copy(self)
        acting._transport = self._transport.with_actor(actor)
        return acting

    def open(
        self,
        model: str | None = None,
        *,
        agent: str | None = None,
        agent_version: int | None = None,
        tools: Iterable[Tool[..., Any] | str | JsonObject] = (),
        variables: JsonObject | None = None,
        user: str | None = None,
    ) -> Sequence:
        """Opens a conversation with a model or an agent. Tools are functions, and names of saved tools."""
        entries = [self._lend(tool) if isinstance(tool, Tool) else tool for tool in tools]
        body = given(
            model=model,
            agent=agent,
            agent_version=agent_version,
            tools=entries,
            variables=variables,
            user=user,
        )
        return Sequence(self._transport, self._transport.json("POST", "/v1/conversations", body))

    def serve(self, tools: Iterable[Tool[..., Any]], *, save: bool = True) -> Worker:
        """Saves the functions as the tenant's tools, and runs their calls in the background."""
        listed = list(tools)
        by_name = {tool.name: tool for tool in listed}
        if not listed or len(by_name) < len(listed):
            raise ValueError("tools must list at least one tool, and no name twice.")
        for tool in listed if save else []:
            definition = {**tool.definition, "target": {"type": "worker"}}
            self.request("PUT", f"/v1/tools/{quote(tool.name, safe='')}", definition)
        worker = Worker(self._transport, {"tools": ",".join(by_name)}, by_name)
        self._workers.append(worker)
        return worker

    def request(
        self,
        method: str,
        path: str,
        body: JsonObject | None = None,
        *,
        idempotency_key: str | None = None,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> Any:
        """Any other route. A POST is tried again only with a key, as not every route takes one."""
        method = method.upper()
        patience = 0 if method == "POST" and idempotency_key is None else None
        conditions = given(**{"if-match": if_match, "if-none-match": if_none_match})
        return self._transport.json(
            method, path, body, key=idempotency_key, patience=patience, conditions=conditions
        )

    def close(self) -> None:
        """Waits for the calls that run, then lets go of its connections. A script need not call it."""
        for worker in [*self._workers, *self._own_workers]:
            worker.close()
        self._transport.close()

    def __enter__(self) -> "Toolbus":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _lend(self, tool: Tool[..., Any]) -> JsonObject:
        key = str(id(tool))
        with self._lock:
            self._own_tools[key] = tool
            if not (self._own_workers and self._own_workers[-1].is_alive):
                self._own_workers.append(Worker(self._transport, {"group": self._group}, self._own_tools))
        return {**tool.definition, "target": {"type": "worker", "group": self._group, "function": key}}
