"""On the shared installation, with a provider whose prompts can be read."""

import json

from tests.support.automations import Automation, as_if_restored, file_issue
from tests.support.models import COST, Says, calls, data_in, last_result
from tests.support.privacy import erase, marker
from tests.support.server import eventually
from tests.support.wedges import Task, Wedge, hasten

DONE = Says("{}")


def system_of(request):
    return request["messages"][0]["content"]


def test_an_install_needs_a_maintainer_and_pins_its_commit(org, admin, work):
    wedge, writer = Wedge(admin, work, tools=["issues.list"]), org.add("wanda", "writer")
    assert wedge.installed["commit"] == wedge.commit
    assert wedge.installed["grants"][1].startswith("The tools issues.list, ")
    newer = wedge.push(tools=["issues.list", "issues.create"])
    assert writer.request("POST", "/repos/ops/wedge", path="desk").status_code == 403
    assert admin.get("/projects/DX/wedges/desk") == wedge.installed
    assert (
        admin.request("POST", "/repos/ops/wedge", path="desk", commit=wedge.commit).status_code
        == 409
    )
    assert org.add("olga").get("/wedges")["items"] == []

    old = wedge.start()
    again = wedge.install()
    assert (again["commit"], again["version"], old.show()["version"]) == (newer, 2, 1)
    wedge.push(knowledge=["absent.md"])
    assert (
        "desk/wedge.yaml:4: The folder has no file absent.md"
        in admin.request("POST", "/repos/ops/wedge", path="desk").text
    )
    admin.call("DELETE", "/projects/DX/wedges/desk")
    assert old.show()["status"] == "interrupted"


def test_a_key_starts_and_reads_its_own_tasks_and_nothing_else(org, admin, work):
    wedge = Wedge(admin, work)
    admin.post("/projects", name="Other", prefix="OT")
    key, other = wedge.key(), wedge.key(records=True)
    own, admins = wedge.start(key, a=1), wedge.start()
    assert [task["number"] for task in key.every("/projects/DX/tasks")] == [own.number]
    assert own.show()["created_by"].startswith("key:")
    for hidden in (admins.path, f"{admins.path}/events", "/projects/OT/tasks"):
        assert key.request("GET", hidden).status_code == 404
    assert other.request("POST", f"{own.path}/cancel").status_code == 404
    for path in (
        "/issues",
        "/repos",
        "/projects",
        "/gates",
        "/wedges",
        "/projects/DX/keys",
        "/projects/DX/records",
    ):
        assert key.request("GET", path).status_code == 403, path
    assert key.request("POST", "/tokens", name="More").status_code == 403
    assert key.request("POST", f"{own.path}/erase").status_code == 403
    assert key.http.get(f"/{org.name}/inbox").status_code == 403
    assert (
        admin.every("/audit/entries", actor=own.show()["created_by"], event="task.task")[0][
            "delegator"
        ]
        == "admin"
    )
    assert work.attempt("ls-remote", key.remote("ops")).returncode != 0
    assert other.call("PUT", "/projects/DX/records/orders/1", data={})["version"] == 1

    # Two front ends may pick the same idempotency key.
    made = [
        each.post("/projects/DX/tasks", "same", wedge="desk", type="do")["number"]
        for each in (key, other, key)
    ]
    assert made == [3, 4, 3]
    assert key.post(f"{own.path}/cancel")["status"] == "cancelled"
    admin.call("DELETE", f"/projects/DX/keys/{admin.every('/projects/DX/keys')[1]['id']}")
    assert key.request("GET", own.path).status_code == 401
    assert [each["token"] for each in admin.every("/projects/DX/keys")] == [None]
    admin.call("DELETE", "/projects/DX/wedges/desk")


def test_a_task_is_validated_both_ways_kept_to_its_project_and_erasable(
    org, admin, work, provider, workers
):
    mark, reader, writer = marker(), org.add("rita", "reader"), org.add("wanda", "writer")
    admin.post("/projects", name="Other", prefix="OT")
    admin.post("/projects/OT/issues", title="Elsewhere")
    script = provider.script(
        calls("issues_view", key="OT-1"), Says('{"total": "many"}'), Says('{"total": 3}')
    )
    numbers = {"properties": {"total": {"type": "integer"}}, "required": ["total"]}
    files = {"rules.md": "Count twice.", "facts.md": "Sheep count."}
    wedge = Wedge(
        admin,
        work,
        script.task,
        files,
        input=numbers,
        output=numbers,
        tools=["issues.view"],
        instructions="rules.md",
        knowledge="facts.md",
    )
    refused = admin.request(
        "POST", "/projects/DX/tasks", wedge="desk", type="do", input={"total": "x"}
    )
    assert refused.json()["error"]["message"] == "input.total: 'x' is not of type 'integer'"
    assert reader.request("POST", "/projects/DX/tasks", wedge="desk", type="do").status_code == 403

    task = wedge.start(writer, total=1, note=mark)
    workers.start()
    events = list(task.events())
    shown = task.show()
    assert (shown["status"], shown["output"], shown["cost_minor_units"]) == (
        "succeeded",
        {"total": 3},
        3 * COST,
    )
    assert all(text in system_of(script.requests[0]) for text in files.values())
    assert data_in(script.requests[0]) == {"input": {"total": 1, "note": mark}}
    assert "not found" in last_result(script.requests[1])
    assert [each["data"].get("kind", each["type"]) for each in events] == [
        *("created", "reply", "returned", "reply", "invalid_output", "reply", "result")
    ]
    assert all(list(task.events(after)) == events[after:] for after in range(len(events) + 1))
    assert writer.request("GET", f"{task.path}/events", after=len(events)).status_code == 204
    assert writer.request("GET", f"{task.path}/events", after=99).status_code == 422
    assert reader.get(task.path)["text"] == "withheld"
    assert (
        mark not in reader.request("GET", task.path).text + reader.http.get(shown["web_url"]).text
    )
    assert not org.server.sql("SELECT 1 FROM log.events WHERE data::text LIKE %s", [f"%{mark}%"])

    writer.post(f"{task.path}/erase")
    erased = task.show()
    assert (erased["text"], erased["input"], erased["output"]) == ("erased", None, None)
    assert "total" not in json.dumps(list(task.events()))
    workers.stop()
    unfinished = wedge.start(writer, total=2)
    erase(writer, "agent-data")
    assert (unfinished.show()["status"], unfinished.show()["text"]) == ("interrupted", "erased")


def test_a_task_that_read_something_confidential_is_withheld_from_its_key(
    org, admin, work, provider, workers
):
    file_issue(admin, "Secret plans", confidential=True)
    script = provider.script(calls("issues_view", key="DX-1"), Says('{"said": "Secret plans"}'))
    wedge = Wedge(admin, work, script.task, tools=["issues.view"])
    task = wedge.start(wedge.key())
    workers.start()
    assert "Secret" not in json.dumps([list(task.events()), task.reaches("succeeded")])
    assert admin.get(task.path)["output"] == {"said": "Secret plans"}


def test_edits_and_reasons_ground_later_tasks_until_they_are_removed(
    org, admin, work, provider, workers
):
    admin.post("/projects/DX/connections", name="shop", url="https://shop.invalid", auth="none")
    script = provider.script(
        calls("connections_call", connection="shop", path="/a", body={"n": 1}), DONE
    )
    wedge = Wedge(admin, work, script.task, connections=["shop"])
    edited, rejected = wedge.start(), wedge.start()
    workers.start()
    gates = [task.reaches("waiting")["gate"] for task in (edited, rejected)]
    # With no connection left, the approved call goes nowhere.
    admin.call("DELETE", "/projects/DX/connections/shop")
    admin.post(f"/gates/{gates[0]}/approve", edit={"body": '{"n": 7777}'})
    admin.post(f"/gates/{gates[1]}/reject", note="Never on a Sunday.")
    rejected.reaches("rejected")
    edited.reaches("succeeded")

    def told():
        wedge.start().reaches("succeeded")
        return [
            "7777" in system_of(script.requests[-1]),
            "Sunday" in system_of(script.requests[-1]),
        ]

    path = "/projects/DX/wedges/desk/corrections"
    assert [(each["decision"], each["by"]) for each in admin.every(path)] == [
        ("rejected", "admin"),
        ("edited", "admin"),
    ]
    assert told() == [True, True]
    admin.call("DELETE", f"{path}/{gates[1]}")
    assert told() == [True, False]
    admin.post(f"{edited.path}/erase")
    assert admin.every(path) == []


def test_approved_skills_reach_tasks_and_firings(org, admin, work, provider, workers):
    for title in ("Lint first", "Not approved"):
        admin.post(
            "/skill-observations", title=title, summary=f"{title}, always.", high_stakes=True
        )
    admin.post(f"/gates/{admin.post('/projects/DX/skills', skill='lint-first')['id']}/approve")
    script = provider.script(DONE)
    wedge = Wedge(admin, work, script.task)
    admin.post("/projects", name="Other", prefix="OT")
    by_event = Automation(admin, task=script.task)
    by_repo = Automation(admin, "git.read_file", task=script.task, repo="ops")
    workers.start()

    wedge.start().reaches("succeeded")
    assert "Lint first, always." in system_of(script.requests[0])
    admin.post("/projects/OT/issues", title="Elsewhere")
    by_event.firing(), by_repo.firing()
    assert sorted("Lint first" in system_of(each) for each in script.requests[1:]) == [False, True]
    by_repo.do("disable")
    file_issue(admin)
    by_event.firing(number=2)
    assert "Lint first, always." in system_of(script.requests[3])
    assert "Not approved" not in script.sent
    statement = "SELECT data FROM log.events WHERE stream = %s AND name = 'agent.run.read'"
    assert "skill" in str(org.server.sql(statement, [f"run/{by_repo.firing()['run']}"]))


def test_cases_and_records_for_people_runs_and_automations(org, admin, work, provider, workers):
    script = provider.script(
        calls("records_upsert", collection="orders", key="a@example.com", data={"total": 250}),
        calls("records_query", collection="orders", where=["total>=200"]),
        calls("cases_move", number=1, stage="paid", note="Paid in full."),
        DONE,
    )
    tools = ["records.upsert", "records.query", "cases.move"]
    wedge, path = (
        Wedge(admin, work, script.task, tools=tools, stages=["new", "paid"]),
        "/projects/DX/records/orders",
    )
    on_end = Automation(admin, event="task.task.ended", where="payload.status == 'succeeded'")
    on_move = Automation(admin, event="task.case.moved", where="payload.stage == 'paid'")
    for key, total in (("a@example.com", 1), ("b/2", 100), ("c", 150)):
        admin.call("PUT", f"{path}/{key.replace('/', '%2F')}", data={"total": total})
    assert admin.post("/projects/DX/cases", wedge="desk", title="Order 1")["stage"] == "new"
    assert (
        "one of new, paid" in admin.request("POST", "/projects/DX/cases/1/move", stage="lost").text
    )

    task = wedge.start(case=1)
    workers.start()
    task.reaches("succeeded")
    assert data_in(script.requests[0])["case"]["title"] == "Order 1"
    assert [each["key"] for each in json.loads(last_result(script.requests[2]))["items"]] == [
        "a@example.com"
    ]
    history = admin.get("/projects/DX/cases/1")["history"]
    assert [(each["stage"], each["note"]) for each in history] == [
        ("new", ""),
        ("paid", "Paid in full."),
    ]
    assert admin.every("/projects/DX/cases", stage="new") == []
    assert (on_end.subjects(), on_move.subjects()) == (["task/task/DX:1"], ["task/case/DX:1"])

    assert [each["key"] for each in admin.every(path, where="total>100", limit=1)] == [
        "c",
        "a@example.com",
    ]
    assert admin.request("PUT", f"{path}/a@example.com", data={}, if_version=1).status_code == 409
    admin.call("DELETE", f"{path}/c")
    assert admin.every("/projects/DX/records") == [{"name": "orders", "records": 2}]
    assert org.add("olga").request("GET", path).status_code == 404
    assert not org.server.sql(
        "SELECT 1 FROM log.events WHERE org = %s AND data || subject LIKE '%%a@example%%'",
        [org.id],
    )
    erase(admin, "records")
    assert [each["data"] for each in admin.every(path)] == [{}, {}]
    assert admin.get("/projects/DX/cases/1")["title"] == "[erased]"


def test_a_schedule_starts_one_task_a_turn_or_says_why_not(org, admin, work):
    Wedge(admin, work)
    writer, path = org.add("wanda", "writer"), "/projects/DX/schedules"
    asked = {"wedge": "desk", "type": "do", "input": {"a": 1}, "zone": "europe/berlin"}
    assert "five fields" in writer.request("POST", path, cron="daily", **asked).text
    added = writer.post(path, cron="0 9 29 2 *", **asked)
    assert (added["zone"], added["next_at"][4:]) == ("Europe/Berlin", "-02-29T08:00:00Z")

    def turn(outcome):
        org.server.with_core(
            hasten, org, "task-schedule", f"{admin.get('/projects/DX')['id']}/{added['id']}"
        )
        return eventually(lambda: [each for each in admin.every(path) if each[outcome]])[0]

    assert turn("last_task")["next_at"] == added["next_at"]
    (task,) = admin.every("/projects/DX/tasks")
    assert (task["input"], task["created_by"], task["schedule"]) == ({"a": 1}, "wanda", added["id"])
    admin.call("PUT", "/projects/DX/members/wanda", role="reader")
    assert turn("last_problem")["last_problem"] == "wanda may no longer start tasks here"
    as_if_restored(org)
    assert Task(admin, 1).show()["status"] == "interrupted"
    admin.call("DELETE", "/projects/DX/wedges/desk")
    assert admin.every(path) == []
