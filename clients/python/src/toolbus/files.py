"""Stored files, and the bytes that become one."""

import hashlib
import mimetypes
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlencode

from pydantic_core import CoreSchema, core_schema

from .errors import ToolbusError
from .exact_json import JsonObject
from .resources import Resource, given, segment
from .transport import RawBody

FILE_BYTES = 25 * 1024 * 1024
UNKNOWN_TYPE = "application/octet-stream"


class File(bytes):
    """Bytes with their media type and name. The type defaults to what the name's extension stands for."""

    media_type: str
    name: str | None

    def __new__(cls, data: bytes, media_type: str | None = None, name: str | None = None) -> "File":
        file = super().__new__(cls, data)
        file.media_type = media_type or mimetypes.guess_type(name or "")[0] or UNKNOWN_TYPE
        file.name = name
        return file

    def __repr__(self) -> str:
        return f"File(<{len(self)} bytes>, {self.media_type!r}, {self.name!r})"

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        def as_file(value: object, as_bytes: core_schema.ValidatorFunctionWrapHandler) -> File:
            if isinstance(value, File):
                return value
            return File(as_bytes(value), "text/plain; charset=utf-8" if isinstance(value, str) else None)

        return core_schema.no_info_wrap_validator_function(as_file, core_schema.bytes_schema())


BYTES_TYPES = (bytes, bytearray, memoryview)
FileSource = bytes | bytearray | memoryview | str | os.PathLike[str] | IO[bytes] | Iterable[bytes]
Part = str | JsonObject | bytes | bytearray | os.PathLike[str] | IO[bytes]


class Files(Resource):
    def upload(
        self,
        source: FileSource,
        *,
        media_type: str | None = None,
        name: str | None = None,
        user: str | None = None,
        idempotency_key: str | None = None,
    ) -> JsonObject:
        """Takes bytes, a path, a binary file or an iterable of bytes."""
        media_type = media_type or (source.media_type if isinstance(source, File) else None)
        file = File(_read(source), media_type, name or _name_of(source))
        path = f"/v1/files?{urlencode(given(name=file.name, user=user))}"
        stored: JsonObject = self._transport.json(
            "POST", path, RawBody(file, file.media_type), key=idempotency_key
        )
        return stored

    def get(self, file_id: str) -> JsonObject:
        return self._send("GET", _path_of(file_id))

    def download(self, file_id: str) -> File:
        stored = self.get(file_id)
        return File(b"".join(self.stream(file_id)), stored["media_type"], stored.get("name"))

    def stream(self, file_id: str) -> Iterator[bytes]:
        """Its bytes as they come. After a lost connection it goes on where it was."""
        return self._transport.download(f"{_path_of(file_id)}/content")

    def list(self, *, user: str | None = None, conversation_id: str | None = None) -> Iterator[JsonObject]:
        return self._transport.pages("/v1/files", given(user=user, conversation_id=conversation_id))

    def delete(self, file_id: str) -> None:
        self._send("DELETE", _path_of(file_id))

    def usage(self, *, user: str | None = None) -> JsonObject:
        return self._send("GET", f"/v1/usage/files?{urlencode(given(user=user))}")


def content_for(files: Files, content: str | Iterable[Part], user: str | None, key: str) -> object:
    """Bytes are uploaded first, so a request's own limit does not bound them."""

    def part_for(index: int, part: Part) -> JsonObject:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        if isinstance(part, dict) and isinstance(part.get("data"), BYTES_TYPES):
            part = File(part["data"], part.get("media_type"), part.get("name"))
        if not isinstance(part, dict):
            # A repeat must name the same files, or it would be another request.
            own_key = hashlib.sha256(f"{index} {key}".encode()).hexdigest()
            part = files.upload(part, user=user, idempotency_key=own_key)
        return {"type": "file", "file_id": part["id"]} if "id" in part else part

    if isinstance(content, str):
        return content
    if not isinstance(content, list | tuple):
        raise TypeError("A message must be a text, or a list of texts and files.")
    return [part_for(index, part) for index, part in enumerate(content)]


def _read(source: FileSource) -> bytes:
    """Reads all of it, since a stream could not be sent again after an outage."""
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as opened:
            return _read(opened)
    chunks: Iterable[bytes | bytearray | memoryview]
    if isinstance(source, BYTES_TYPES):
        chunks = [source]
    elif read := getattr(source, "read", None):
        chunks = iter(lambda: read(65536) or b"", b"")
    else:
        chunks = source
    data = bytearray()
    for chunk in chunks:
        if isinstance(chunk, str):
            raise TypeError('A file must give bytes. Open it with "rb".')
        data += chunk
        if len(data) > FILE_BYTES:
            raise ToolbusError("too_large", f"A file may have at most {FILE_BYTES} bytes (25 MiB).")
    return bytes(data)


def _name_of(source: FileSource) -> str | None:
    if isinstance(source, File):
        return source.name
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return Path(path).name if isinstance(path, str | os.PathLike) else None


def _path_of(file_id: str) -> str:
    return f"/v1/files/{segment(file_id)}"
