"""Turns the ids in a call's arguments into bytes, and the bytes in its output into files."""

import dataclasses
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from .errors import ToolbusError
from .exact_json import JsonObject
from .files import BYTES_TYPES, File, Files
from .resources import given

FILES_PER_CALL = 64
FILE_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def with_downloaded_files(arguments: JsonObject, schema: JsonObject, read: Callable[[str], File]) -> Any:
    """Only where the schema has `"format": "binary"`: there Toolbus has checked that the call may use it."""

    def forms_of(part: object) -> Iterator[JsonObject]:
        if isinstance(part, dict):
            yield part
            yield from forms_of(schema.get("$defs", {}).get(part.get("$ref", "").removeprefix("#/$defs/")))
            for keyword in ("allOf", "anyOf", "oneOf"):
                for branch in part.get(keyword, []):
                    yield from forms_of(branch)

    def visit(value: object, parts: list[object]) -> object:
        # By identity, or a model that nests in itself by two branches would double them at each level.
        forms = list({id(form): form for part in parts for form in forms_of(part)}.values())
        if not forms:
            return value
        if isinstance(value, dict):
            return {key: visit(item, [_field(form, key) for form in forms]) for key, item in value.items()}
        if isinstance(value, list):
            return [visit(item, [_item(form, at) for form in forms]) for at, item in enumerate(value)]
        is_binary = any(form.get("format") == "binary" for form in forms)
        return read(value) if is_binary and isinstance(value, str) and FILE_ID.fullmatch(value) else value

    return visit(arguments, [schema])


def _field(form: JsonObject, key: str) -> object:
    return form.get("properties", {}).get(key, form.get("additionalProperties"))


def _item(form: JsonObject, index: int) -> object:
    first = form.get("prefixItems", [])
    return first[index] if index < len(first) else form.get("items")


def with_uploaded_files(output: object, files: Files, call: JsonObject) -> tuple[object, list[str]]:
    """Uploads each File, and bytes that are not UTF-8. Gives the output with `{"file": ...}`, and the ids."""
    places: list[tuple[File, JsonObject]] = []

    def visit(value: object) -> object:
        if isinstance(value, BYTES_TYPES):
            if not isinstance(value, File):
                # Such as a response's content, which a model can read only as text.
                with suppress(UnicodeDecodeError):
                    return bytes(value).decode()
            places.append((value if isinstance(value, File) else File(bytes(value)), {}))
            return places[-1][1]
        if isinstance(value, BaseModel):
            return visit(value.model_dump())
        if isinstance(value, dict):
            return {key: visit(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [visit(item) for item in value]
        if dataclasses.is_dataclass(value):
            count = len(places)
            fields = {field.name: visit(getattr(value, field.name)) for field in dataclasses.fields(value)}
            return fields if len(places) > count else value
        return value

    replaced = visit(output)
    for index, (file, place) in enumerate(places):
        try:
            if index >= FILES_PER_CALL:
                raise ToolbusError("too_large", f"A call may give at most {FILES_PER_CALL} files.")
            stored = files.upload(file, user=call.get("user"), idempotency_key=f"{call['token']} {index}")
            place["file"] = given(**{key: stored.get(key) for key in ("id", "media_type", "size", "name")})
        except ToolbusError as error:
            # The function has had its effect, so the call must not fail for this.
            message = f"The call was made, and is not to be repeated. Its file could not be stored: {error}"
            place["file_not_stored"] = given(
                media_type=file.media_type, name=file.name, code=error.code, message=message
            )
    return replaced, [place["file"]["id"] for _, place in places if "file" in place]
