import time
from datetime import datetime, timezone

PARAMETERS = {"type": "object", "properties": {"to": {"type": "string"}}}


def save_tool(bus, parameters, output):
    bus.request(
        "PUT", "/v1/tools/remind", {"parameters": parameters, "mode": "mock", "mock": {"output": output}}
    )


def test_a_loop_that_failed_is_resumed(bus):
    save_tool(bus, PARAMETERS, "first")
    loop = {"id": "each", "tool": "remind", "for_each": "{input.to}", "concurrency": 1}
    for name in ("flow", "other"):
        bus.request("PUT", f"/v1/workflows/{name}", {"nodes": [{**loop, "arguments": {"to": "{item}"}}]})
    bus.runs.create("other", {"to": []})
    failed = bus.runs.create("flow", {"to": ["ann", ["bob"]]})
    assert [item["index"] for item in bus.runs.items(failed["id"], "each", status="failed")] == [1]

    save_tool(bus, {"type": "object"}, "second")
    resumed = bus.runs.resume(failed["id"])
    assert (resumed["resume_of"], resumed["output"]) == (failed["id"], ["first", "second"])
    assert [run["id"] for run in bus.runs.list(workflow="flow")] == [resumed["id"], failed["id"]]


def test_a_call_is_retried_on_the_newest_version(bus):
    bus.request("PUT", "/v1/tools/remind", {"target": {"type": "builtin", "name": "calculate"}})
    failed = bus.calls.create("remind", {"expression": "1 / 0"})
    save_tool(bus, {"type": "object"}, "newer")
    assert bus.calls.retry(failed["id"], newest_version=True)["output"] == "newer"


def test_a_run_that_waits_for_a_day_is_followed_until_it_is_cancelled(bus):
    bus.request("PUT", "/v1/workflows/flow", {"nodes": [{"id": "a", "wait": {"ms": 86_400_000}}]})
    run_id = bus.runs.create("flow")["id"]
    ended = bus.runs.wait(run_id, on_progress=lambda run: "wait_until" in run and bus.runs.cancel(run_id))
    assert ended["status"] == "cancelled"


def test_a_schedule_gives_an_agent_its_task(bus):
    after = datetime(2031, 3, 4, 12, tzinfo=timezone.utc)
    preview = bus.schedules.preview("0 2 * * *", time_zone="Europe/Oslo", after=after)
    assert preview["next_times"][0].startswith("2031-03-05T01:00:00")

    model = {"provider": "scripted", "model": "m", "options": {"replies": [{"text": "Done."}]}}
    bus.request("PUT", "/v1/models/main", model)
    bus.agents.save("expert", {"model": "main"})
    bus.request("PUT", "/v1/tools/ask", {"target": {"type": "agent", "name": "expert"}})
    saved = bus.schedules.save("often", {"cron": "* * * * * *", "tool": "ask", "input": {"task": "Go"}})
    deadline = time.monotonic() + 60
    while not (done := [run for run in bus.schedules.runs("often") if run["status"] == "succeeded"]):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert bus.calls.get(done[0]["id"])["output"] == "Done."

    assert bus.schedules.save("often", {**saved, "paused": True})["next_at"] is None
    assert bus.schedules.restore("often", 1)["version"] == 3
    bus.schedules.delete("often")
    assert list(bus.schedules.list()) == []
