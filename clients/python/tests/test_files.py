import io
import os
import urllib.error
import urllib.request
from dataclasses import dataclass

import httpx
import pytest
from pydantic import BaseModel

from toolbus import File, ToolbusError, connect, tool

FILE_BYTES = 25 * 1024 * 1024
PNG = b"\x89PNG\r\n\x1a\n\xff"


def test_bytes_a_path_a_file_and_an_iterable_are_uploaded(bus, tmp_path):
    path = tmp_path / "名.png"
    path.write_bytes(PNG)
    with path.open("rb") as opened:
        named = [bus.files.upload(each) for each in (path, str(path), opened, File(PNG, name="名.png"))]
    assert {(file["name"], file["media_type"]) for file in named} == {("名.png", "image/png")}
    plain = [bus.files.upload(each, user="ann") for each in (PNG, io.BytesIO(PNG), iter([PNG[:3], PNG[3:]]))]
    assert {file["media_type"] for file in plain} == {"application/octet-stream"}
    assert {bus.files.download(file["id"]) for file in named + plain} == {PNG}
    assert bus.files.download(bus.files.upload(b"", media_type="text/csv")["id"]).media_type == "text/csv"

    bus.files.delete(plain[0]["id"])
    assert list(bus.files.list(user="ann")) == [bus.files.get(file["id"]) for file in plain[:0:-1]]
    assert bus.files.usage(user="ann") == {"files": 2, "bytes": 2 * len(PNG)}
    with pytest.raises(TypeError, match="rb"):
        bus.files.upload(io.StringIO("text"))
    with pytest.raises(ToolbusError, match="25 MiB"):
        bus.files.upload(iter(lambda: PNG * 100_000, None))


def test_a_download_goes_on_after_a_lost_connection(bus, cable):
    sent = os.urandom(FILE_BYTES)
    pieces = bus.files.stream(bus.files.upload(sent)["id"])
    first = next(pieces)
    cable.cut()
    assert first + b"".join(pieces) == sent


def test_plain_http_clients_see_the_413(api_key):
    url, headers = f"{os.environ['TOOLBUS_URL']}/v1/files", {"authorization": f"Bearer {api_key}"}
    large = bytes(2 * FILE_BYTES)
    assert httpx.post(url, content=large, headers=headers, timeout=60).status_code == 413
    assert httpx.post(url, content=iter([large]), headers=headers, timeout=60).status_code == 413
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.urlopen(urllib.request.Request(url, large, headers))


def test_a_message_holds_texts_and_files(bus):
    model = {"provider": "scripted", "model": "m", "options": {"replies": [{"text": "Seen."}]}}
    bus.request("PUT", "/v1/models/main", model)
    seq = bus.open("main", user="ann")
    seq.append([bus.files.upload(PNG), {"type": "file", "media_type": "image/gif", "data": PNG}])
    parts = ["Look", File(bytes(5_000_000), name="large.pdf")]
    turns = [seq.gen(input=parts, idempotency_key="once").turn() for _ in range(2)]
    assert turns[0] == turns[1]
    first, second, _ = bus.request("GET", f"/v1/conversations/{seq.id}/messages")["data"]
    assert [part["media_type"] for part in first["parts"]] == ["application/octet-stream", "image/gif"]
    assert (second["content"], second["parts"][1]["name"]) == ("Look", "large.pdf")
    assert len(list(bus.files.list(user="ann"))) == 2


def test_a_function_takes_and_gives_files(bus):
    class Album(BaseModel):
        pages: list[File]

    @dataclass
    class Report:
        chart: File

    @tool
    def convert(raw: bytes, text: bytes, album: Album, label: str, cover: File | None = None) -> object:
        names = [page.name for page in [*album.pages, cover]]
        copies = [raw[::-1], album, Report(File(b"<svg/>", name="chart.svg"))]
        return {"copies": copies, "text": text, "label": label, "names": names}

    bus.serve([convert])
    file_id = bus.files.upload(PNG, name="a.png")["id"]
    arguments = {"raw": file_id, "text": "é", "album": {"pages": [file_id]}, "label": file_id}
    output = bus.calls.create("convert", {**arguments, "cover": file_id}, user="ann")["output"]
    assert (output["text"], output["label"], output["names"]) == ("é", file_id, ["a.png", "a.png"])
    reversed_, album, report = output["copies"]
    assert bus.files.download(reversed_["file"]["id"]) == PNG[::-1]
    assert album["pages"][0]["file"]["name"] == "a.png"
    assert report["chart"]["file"]["media_type"] == "image/svg+xml"
    assert len(list(bus.files.list(user="ann"))) == 3


def test_a_file_that_is_refused_does_not_fail_its_call():
    with connect(api_key=os.environ["TOOLBUS_ADMIN_KEY"]) as operator:
        fields = {"name": "Full", "plan": "master", "limits": {"storage_bytes": 1}}
        api_key = operator.request("POST", "/v1/tenants", fields)["api_key"]

    @tool
    def draw() -> bytes:
        return PNG

    with connect(api_key=api_key) as bus:
        bus.serve([draw])
        call = bus.calls.create("draw")
    assert (call["status"], call["output"]["file_not_stored"]["code"]) == ("succeeded", "budget_exceeded")


def test_a_result_that_is_not_taken_leaves_no_file(bus):
    @tool
    def draw() -> object:
        return {"chart": PNG, "scale": float("nan")}

    bus.serve([draw])
    assert bus.calls.create("draw")["status"] == "unknown"
    assert bus.files.usage()["files"] == 0


def test_tools_are_searched(bus):
    for name in ("refund_order", "get_weather"):
        bus.request("PUT", f"/v1/tools/{name}", {"mode": "mock", "mock": {"output": 1}, "tags": ["shop"]})
    assert bus.tool_search.run("the weather", limit=1)[0]["name"] == "get_weather"
    assert bus.tool_search.save_settings(embedding_model=None) == bus.tool_search.get_settings()
