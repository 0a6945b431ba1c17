from .exact_json import JsonObject
from .resources import Resource, given

PATH = "/v1/tool-search"


class ToolSearch(Resource):
    def run(self, query: str, *, agent: str | None = None, limit: int | None = None) -> list[JsonObject]:
        """The tools that fit a text, the best first. With `agent`, of those that it may use."""
        return list(self._send("POST", PATH, given(query=query, agent=agent, limit=limit))["data"])

    def get_settings(self) -> JsonObject:
        return self._send("GET", f"{PATH}/settings")

    def save_settings(self, *, embedding_model: str | None) -> JsonObject:
        """None ranks by words alone."""
        return self._send("PUT", f"{PATH}/settings", {"embedding_model": embedding_model})
