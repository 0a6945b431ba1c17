from datetime import datetime, timedelta, timezone

from .exact_json import JsonObject

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def etag_of(definition: JsonObject) -> str:
    """The `if_match` that lets a change through only while the definition stands as it was read."""
    saved_at = datetime.fromisoformat(definition["created_at"].replace("Z", "+00:00"))
    return f'"{definition["version"]}-{(saved_at - _EPOCH) // timedelta(milliseconds=1)}"'
