from datetime import date, datetime, timezone

from .exact_json import JsonObject

Filter = str | int | bool | date | None


def query_of(filters: dict[str, Filter]) -> JsonObject:
    """Keywords as a route's query. `from_` stands for `from`, which Python reserves."""
    return {name.rstrip("_"): _written(value) for name, value in filters.items() if value is not None}


def _written(value: Filter) -> Filter:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        # One without a zone is local time, as everywhere in Python.
        return value.astimezone(timezone.utc).isoformat()
    return value.isoformat() if isinstance(value, date) else value
