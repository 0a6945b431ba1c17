from urllib.parse import urlencode

from .exact_json import JsonObject
from .filters import Filter, query_of
from .resources import Resource


class Insights(Resource):
    def get(self, **filters: Filter) -> JsonObject:
        """The totals, the series, and one page of groups. Takes `group_by` and the route's filters."""
        return self._send("GET", f"/v1/insights?{urlencode(query_of(filters))}")
