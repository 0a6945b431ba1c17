import asyncio
import os
import re
import subprocess
import sys
import threading
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

import pytest
from pydantic import BaseModel, Field

from toolbus import Context, ToolbusError, ToolError, TurnError, connect, etag_of, tool


def script(bus, *replies):
    """Saves the model `main`. A reply is a text, or a tool's name and arguments."""
    steps = [
        {"text": reply} if isinstance(reply, str) else {"calls": [{"name": reply[0], "arguments": reply[1]}]}
        for reply in replies
    ]
    bus.request(
        "PUT", "/v1/models/main", {"provider": "scripted", "model": "m", "options": {"replies": steps}}
    )


def call(bus, name, **arguments):
    return bus.request("POST", "/v1/calls", {"tool": name, "arguments": arguments})


def test_the_readme_example_runs_and_ends_by_itself(bus, api_key):
    script(bus, ("get_weather", {"town": "Bergen"}), "Yes, take a coat.")
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
    env = {**os.environ, "TOOLBUS_API_KEY": api_key}
    assert (
        subprocess.check_output([sys.executable, "-c", example], env=env, text=True) == "Yes, take a coat.\n"
    )
    assert bus.request("GET", "/v1/calls")["data"][0]["output"] == {"town": "Bergen", "degrees": 12}


def test_type_hints_make_the_schema_and_the_arguments(bus):
    class Stop(BaseModel):
        on: date

    @tool
    def plan(
        stop: Stop, schema: Annotated[Literal["a", "b"], Field(description="Which")], c: Context, n: int = 2
    ):
        """Plans a trip."""
        return [stop, stop.on.year, schema, n, c.id]

    bus.serve([plan])
    saved = bus.request("GET", "/v1/tools/plan")
    assert saved["description"] == "Plans a trip."
    assert list(saved["parameters"]["properties"]) == ["stop", "schema", "n"]
    assert saved["parameters"]["properties"]["schema"]["description"] == "Which"
    made = call(bus, "plan", stop={"on": "2027-03-01"}, schema="b")
    assert made["output"] == [{"on": "2027-03-01"}, 2027, "b", 2, made["id"]]
    with pytest.raises(ToolbusError) as refusal:
        call(bus, "plan", stop={"on": "2027-03-01"}, schema="c")
    assert (refusal.value.code, refusal.value.errors[0]["field"]) == ("invalid_arguments", "arguments.schema")


def test_the_model_sees_an_exception(bus):
    @tool
    def job():
        raise KeyError("abacus")

    script(bus, ("job", {}), "Sorry about that.")
    seq = bus.open("main", tools=[job])
    gen = seq.gen(input="Go")
    assert "".join(gen.stream()) == gen.text() == "Sorry about that."
    assert gen.turn()["calls"][0]["status"] == "failed"
    assert (
        "KeyError: 'abacus'"
        in bus.request("GET", f"/v1/conversations/{seq.id}/messages")["data"][2]["content"]
    )


def test_functions_of_one_name_stay_with_their_conversations_and_forks(bus):
    def opened(answer):
        return bus.open("main", tools=[tool(name="who", result={"type": "direct"})(lambda: answer)])

    script(bus, ("who", {}))
    first, second = opened("first"), opened("second")
    assert [seq.gen(input="Who?").text() for seq in (first.fork(), second, first)] == [
        "first",
        "second",
        "first",
    ]


def test_json_is_exact(bus):
    @tool
    def echo(value: Any, text: str):
        return [value, text]

    bus.serve([echo])
    value = [7300000000000000123, Decimal("0.12345678901234567890123")]
    assert call(bus, "echo", value=value, text="\0\ud83d\u2028")["output"] == [value, "\0\ud83d\u2028"]


def test_a_function_may_ask_for_a_retry_or_return_what_cannot_be_sent(bus):
    @tool
    async def busy(context: Context):
        if context.attempt < 2:
            raise ToolError("Later.", "busy")
        return context.attempt

    bus.serve([busy, tool(name="odd")(lambda: object())])
    assert call(bus, "busy")["output"] == 2
    odd = call(bus, "odd")
    assert odd["status"] == "unknown"
    assert odd["error"]["message"].startswith("The function ran, but its result cannot be sent.")


def test_cancelling_a_turn_cancels_a_coroutine(bus):
    started, stopped = threading.Event(), threading.Event()

    @tool(timeout_ms=600_000)
    async def slow():
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    script(bus, ("slow", {}))
    gen = bus.open("main", tools=[slow]).gen(input="Go")
    started.wait()
    gen.cancel()
    stopped.wait()
    with pytest.raises(TurnError, match="cancelled"):
        gen.text()


def test_a_time_out_aborts_the_function(bus):
    @tool(timeout_ms=500)
    def slow(context: Context):
        context.aborted.wait()
        raise InterruptedError

    worker = bus.serve([slow])
    assert call(bus, "slow")["status"] == "unknown"
    worker.close()
    worker.wait()


def test_a_turn_and_its_function_outlast_broken_connections(bus, cable):
    runs = []

    @tool
    def job():
        runs.append(1)
        cable.cut()

    script(bus, ("job", {}), "It is done.")
    seq = bus.open("main", tools=[job])
    for _ in range(2):
        gen = seq.gen(input="Go")
        assert "".join(gen.stream()) == "It is done."
        stored = [event.name for event in gen.events() if event.id]
        assert stored == ["turn.started", "call.started", "call.finished", "turn.finished"]
        assert gen.turn()["calls"][0]["status"] == "succeeded"
    assert len(runs) == 2


def test_errors_say_what_to_change(bus, cable):
    with pytest.raises(ToolbusError, match='no model "absent"'):
        bus.open("absent")
    with connect(cable.url, "wrong") as stranger, pytest.raises(ToolbusError) as refusal:
        stranger.serve([tool(name="job")(lambda: 1)], save=False)
    assert refusal.value.status == 401
    with pytest.raises(TypeError, match=r"\*names"):
        tool(lambda *names: names)


def test_a_save_can_be_conditional(bus):
    mock = {"mode": "mock", "mock": {"output": 1}}
    first = bus.request("PUT", "/v1/tools/pay", mock, if_none_match="*")
    bus.request("PUT", "/v1/tools/pay", {**mock, "once": True}, if_match=etag_of(first))
    with pytest.raises(ToolbusError) as refusal:
        bus.request("PUT", "/v1/tools/pay", mock, if_match=etag_of(first))
    assert refusal.value.code == "version_conflict"


def test_a_turn_gives_its_data_and_a_served_function_its_examples(bus):
    script(bus, '{"total": 12}', "Twelve.")
    seq = bus.open("main")
    assert seq.gen(input="The total?", output_schema={"type": "object"}).data() == {"total": 12}
    with pytest.raises(TurnError) as raised:
        seq.gen(input="In words?").data()
    assert raised.value.code == "no_data"

    examples = [{"input": "For two", "arguments": {"guests": 2}}]

    @tool(examples=examples)
    def book(guests: int):
        return guests

    bus.serve([book])
    assert bus.request("GET", "/v1/tools/book")["examples"] == examples


@pytest.mark.parametrize("user", [" auth0|a/b%2F+c @Ж名".ljust(200, "я"), ".."])
def test_a_user_is_served_limited_connected_and_erased(bus, cable, user):
    @tool
    def whoami(context: Context) -> str | None:
        return context.user

    script(bus, ("whoami", {}), "Done.")
    limits = {"tool_calls_per_month": 5}
    bus.users.save_defaults(limits={"requests_per_minute": 100})
    assert bus.users.get_defaults() == {"limits": {"requests_per_minute": 100}}
    assert bus.with_actor(user).users.save(user, limits=limits) == {"id": user, "limits": limits}
    assert [entry["action"] for entry in bus.audit.list(actor=user, from_="2020-01-01")] == ["users.save"]

    key = bus.keys.create(scopes=["run"], user=user)
    with connect(cable.url, key["api_key"]) as limited:
        assert limited.open("main", tools=[whoami]).gen(input="Who?").turn()["calls"][0]["output"] == user
    bus.keys.delete(key["id"])
    assert key["id"] not in [each["id"] for each in bus.keys.list()]
    assert bus.open("main", user=user).fork().user == user

    bus.connectors.save("crm", {"type": "key"})
    bus.connections.save(user, "crm", access_token="hunter-22")
    assert [each["status"] for each in bus.connections.list(user)] == ["connected"]
    assert [each["id"] for each in bus.users.list(prefix=user[:12])] == [user]
    bus.users.delete(user)
    assert list(bus.connections.list(user)) == []


def test_a_list_goes_through_every_page(bus):
    names = [f"c{number:02}" for number in range(51)]
    for name in names:
        bus.connectors.save(name, {"type": "key"})
    assert [each["name"] for each in bus.connectors.list()] == names


def test_calls_and_runs_are_started_and_decided_for_a_user(bus):
    bus.request("PUT", "/v1/tools/pay", {"approval": True, "mode": "mock", "mock": {"output": "Paid"}})
    bus.request("PUT", "/v1/workflows/flow", {"nodes": [{"id": "a", "tool": "pay"}]})
    first = bus.calls.create("pay", user="ann", idempotency_key="k")
    assert bus.calls.create("pay", user="ann", idempotency_key="k")["id"] == first["id"]
    decision = bus.with_actor("staff").calls.reject(first["id"], "No")["decision"]
    assert (decision["approved"], decision["actor"], decision["reason"]) == (False, "staff", "No")

    run = bus.runs.create("flow", user="bob")
    assert (run["user"], run["status"]) == ("bob", "awaiting_approval")
    assert [each["id"] for each in bus.runs.list(user="bob")] == [run["id"]]
    assert bus.calls.approve(run["calls"][0]["id"])["decision"]["approved"]
    assert bus.runs.cancel(bus.runs.create("flow")["id"])["status"] == "cancelled"
    assert [each["id"] for each in bus.calls.list(user="ann", tool=None)] == [first["id"]]
    assert "tools.save" in [entry["action"] for entry in bus.audit.list(user=None)]


def test_a_call_is_waited_for_through_a_broken_connection_and_runs_once(bus, cable, api_key):
    users = []

    @tool
    def pay(context: Context) -> str:
        users.append(context.user)
        cable.cut()
        if len(users) == 1:
            raise ToolError("Declined")
        return "Paid"

    with connect(os.environ["TOOLBUS_URL"], api_key) as direct:
        direct.serve([pay])
        failed = bus.calls.create("pay", user="ann")
        assert (failed["status"], users) == ("failed", ["ann"])
        assert (bus.calls.retry(failed["id"])["output"], users) == ("Paid", ["ann", "ann"])
