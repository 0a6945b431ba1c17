import time
from datetime import datetime, timedelta, timezone

import pytest

from toolbus import ToolbusError, etag_of

REFUND = {"calls": [{"name": "refund", "arguments": {"order": "A-1"}}]}


@pytest.fixture
def shop(bus):
    """The agent `desk` refunds with the model `main`, and would refuse with `stern`."""
    for name, replies in {"main": [REFUND, {"text": "Done."}], "stern": [{"text": "No."}]}.items():
        model = {"provider": "scripted", "model": "m", "options": {"replies": replies}}
        bus.request("PUT", f"/v1/models/{name}", model)
    parameters = {"order": {"param_type": "string"}}
    bus.request("PUT", "/v1/tools/refund", {"parameters": parameters, "mode": "mock", "mock": {"output": 1}})
    bus.agents.save("desk", {"model": "main", "tools": ["refund"]})
    return bus


def test_a_recorded_case_stops_one_draft_and_lets_another_be_published(shop):
    seq = shop.open(agent="desk")
    seq.gen(input="Refund A-1").text()
    shop.suites.save("smoke", {"agent": "desk", "cases": []})
    assert shop.suites.add_case("smoke", seq.id, name="Refunds")["cases"][0]["name"] == "Refunds"

    serving = shop.agents.get("desk")
    bad = shop.agents.save("desk", {**serving, "model": "stern"}, draft=True)
    assert [agent["version"] for agent in shop.agents.list(include_drafts=True)] == [2]
    assert shop.open(agent="desk", agent_version=bad["version"]).gen(input="Refund").text() == "No."
    assert shop.suite_runs.create("smoke", agent_version=2)["status"] == "failed"
    with pytest.raises(ToolbusError) as refusal:
        shop.agents.publish("desk", 2, suite="smoke")
    assert refusal.value.code == "conflict"

    shop.agents.save("desk", {**serving, "prompt": "Be kind."}, draft=True)
    started = shop.suite_runs.create("smoke", agent_version=3, repeats=2, wait=False)
    assert shop.suite_runs.wait(started["id"])["cases"][0]["pass_rate"] == 1
    shop.agents.publish("desk", 3, suite="smoke", if_match=etag_of(serving))
    assert [version.get("draft", False) for version in shop.agents.versions("desk")] == [False, True, False]
    assert [run["id"] for run in shop.suite_runs.list(suite="smoke", agent_version=3)] == [started["id"]]
    assert shop.suite_runs.cancel(started["id"])["status"] == "passed"
    assert [len(list(shop.calls.list(include_tests=tests))) for tests in (False, True)] == [1, 3]


def test_a_wait_for_a_run_outlasts_a_lost_connection(shop, cable):
    turns = [{"input": "Refund A-1"}]
    definition = {"agent": "desk", "cases": [{"name": "Refunds", "turns": turns}]}
    run = shop.suite_runs.create("unsaved", definition=definition, model="stern", repeats=100, wait=False)
    seen = []
    ended = shop.suite_runs.wait(run["id"], on_progress=lambda state: seen.append((state, cable.cut())))
    assert (ended["status"], ended["suite_version"], ended["model"]) == ("passed", None, "stern")
    assert all(state["status"] == "running" for state, _ in seen)


def test_insights_and_turns_take_times_and_days(shop):
    turn = shop.open(agent="desk").gen(input="Refund A-1").turn()
    before = datetime.fromisoformat(turn["created_at"].replace("Z", "+00:00")) - timedelta(seconds=1)
    in_oslo = before.astimezone(timezone(timedelta(hours=1)))
    for start in (in_oslo, before.astimezone().replace(tzinfo=None), before.date()):
        assert [each["id"] for each in shop.turns.list(agent="desk", from_=start)] == [turn["id"]]
    assert list(shop.turns.list(to=in_oslo)) == []

    deadline = time.monotonic() + 60
    while not (groups := shop.insights.get(group_by="tool", from_=before)["data"]):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert (groups[0]["tool"], groups[0]["calls"]["count"]) == ("refund", 1)
