import json
import shlex
from dataclasses import replace

import msgspec
import pytest

from domain.automations.operations import CREATE_AUTOMATION, CreateAutomation
from domain.errors import Conflict
from runners.automations import FIRINGS
from tests.support.agents import Agent, cards_of
from tests.support.automations import Automation, as_if_restored, file_issue, settle
from tests.support.ci import Probe, simple
from tests.support.models import Says, calls, data_in, tools_in
from tests.support.people import race
from tests.support.server import eventually


def test_the_command_lines(org, admin):
    def myelin(line):
        done = admin.myelin(*shlex.split(line))
        assert done.returncode == 0, done.stderr
        return done.stdout

    agent = Agent(admin, "issues.view", runtime="hosted")
    create = (
        f"automation create --event issue.issue.updated --run-as {agent.id} --task 'Suggest.' "
        "--where \"payload.change_kind == 'ownership' OR payload.size > 3\" "
        "--budget-minor-units 100000 --max-firings 10 --require-human-approval "
        "--idempotency-key review --json"
    )
    made = json.loads(myelin(create))["id"]
    file_issue(admin)
    for change in ({"add_assignees": ["admin"]}, {"remove_assignees": ["admin"]}, {"title": "New"}):
        admin.call("PATCH", "/issues/DX-1", **change)
    settle(admin)

    assert "payload.size is missing" in myelin("automation list")
    assert f"issue.issue.updated about myelin://{org.name}/issue/issue/DX-1, at 20" in myelin(
        f"automation show {made}"
    )
    first, second = "issue-issue-updated-1", "issue-issue-updated-2"
    for _ in range(2):
        assert "is running" in myelin(f"automation approve {made} {first} --idempotency-key yes")
    assert "is rejected" in myelin(f"automation reject {made} {second} --idempotency-key no")
    assert "is disabled" in myelin(f"automation disable {made}")
    rows = [line.split("\t")[:2] for line in myelin(f"automation history {made}").splitlines()]
    assert rows == [[second, "rejected"], [first, "stopped"]]


def test_what_could_not_work_is_refused_at_creation(org, admin, ana):
    for name in ("api", "web"):
        admin.post("/projects/DX/repos", name=name)
    agent = Agent(ana, "issues.create", "ci.read_run", runtime="hosted")
    chatty = Agent(ana, "chat.post", runtime="hosted")
    good = {"event": "ci.run.failed", "run_as": agent.id, "task": "Look.", "budget_minor_units": 9}
    for wrong, cause in [
        ({"event": "ci.run.faild"}, "Did you mean ci.run.failed?"),
        ({"event": "identity.user.added"}, "cannot check who may see"),
        ({"event": "knowledge.page.deleted"}, "could never fire"),
        ({"event": "ci.result"}, "add --subject-type run"),
        ({"subject_type": "issue"}, "subject type of ci.run.failed is run"),
        ({"event": "chat.message.created", "branch": "main"}, "has no branch"),
        ({"branch": "release/*"}, "one branch's name"),
        ({"where": "payload.x = 1"}, "character 11"),
        ({"repo": "absent"}, "was not found"),
        ({"caveat": ["chat.post"]}, "No tool of Helper uses chat.post"),
        ({"caveat": ["repo:web"], "repo": "api"}, "conflict"),
        ({"event": "chat.message.created", "repo": "api", "run_as": chatty.id}, "narrow nothing"),
        ({"run_as": Agent(ana).id}, "--runtime hosted"),
        ({"run_as": Agent(admin, runtime="hosted").id}, "was not found"),
        ({"script": '[{"tol": "issues.view"}]'}, "JSON list of turns"),
        ({"script": '[{"tool": "issues.view"}]'}, "must end with an answer"),
        ({"script": '[{"arguments": {"key": "DX-1"}}]'}, "Turn 1 of the script has arguments"),
        ({"script": '[{"arguments": {"key": ' + "[" * 60_000}, "nested too deeply"),
        ({"task": " "}, "must say what to do"),
        ({"budget_minor_units": 0.5}, "budget_minor_units"),
    ]:
        assert (
            cause in ana.request("POST", "/automations", **good | wrong).json()["error"]["message"]
        )
    narrow = ana.holding(
        ana.post("/tokens", name="n", scope=["automation:write", "agent:write"])["token"]
    )
    assert narrow.request("POST", "/automations", **good).status_code == 403
    assert ana.get("/automations")["items"] == []

    async def without_a_provider(core):
        settings = msgspec.structs.replace(core.stores.settings, model_provider=None)
        core.stores = replace(core.stores, settings=settings)
        session = await core.sign_in(ana.token, "")
        await core.execute(session, CREATE_AUTOMATION, CreateAutomation(**good))

    with pytest.raises(Conflict, match="must set MYELIN_MODEL_PROVIDER"):
        org.server.with_core(without_a_provider)


def test_code_and_ci_events_match_by_repository_and_branch(team):
    def on(event, **more):
        return Automation(team.reviewer, event=event, require_human_approval=True, **more)

    team.admin.post("/projects/DX/repos", name="other")
    refs, elsewhere = on("git.ref.updated"), on("git.ref.updated", repo="other")
    main = on("git.ref.updated", branch="main", where="payload.repo == 'app'")
    gone = on("git.ref.updated", where="payload.deleted")
    opened = on("git.pr.opened", repo="app", branch="main", where="NOT payload.draft")
    said = on("git.comment.created", where="event.actor == 'author' AND payload.number == 1")
    failed = on("ci.run.failed", repo="app", branch="main")
    other_branch = on("ci.run.failed", branch="feature")
    ended = on("ci.result", subject_type="run", where="payload.status == 'failed'")

    team.push("main", simple(on="pull_request"))
    team.propose("feature")
    team.author.post("/repos/app/pulls/1/comments", body="Why?")
    Probe(team.admin).claim().finish("failed")
    team.work.git("push", "origin", ":feature")

    feature = "git/ref/app:refs/heads/feature"
    assert refs.subjects() == ["git/ref/app:refs/heads/main", feature, feature]
    assert (main.subjects(), gone.subjects()) == (["git/ref/app:refs/heads/main"], [feature])
    assert opened.subjects() == ["git/pr/app:1"]
    assert [each.rpartition(":")[0] for each in said.subjects()] == ["git/comment/app:1"]
    assert failed.subjects() == ended.subjects() == ["ci/run/app:1"]
    assert elsewhere.subjects() == other_branch.subjects() == []


def test_it_neither_fires_on_nor_tells_of_what_its_owner_cannot_see(org, admin, ana):
    events = ("issue.issue.created", "chat.message.created", "knowledge.page.updated")
    watching = [Automation(ana, event=event) for event in (*events, "git.repo.created")]
    broken = Automation(ana, where="payload.absent == 1")
    admin.post("/projects", name="Secret", prefix="SEC")

    def act_in(project, **issue):
        admin.post(f"/projects/{project}/issues", title="Hello", **issue)
        room = admin.post(f"/projects/{project}/chat/rooms", name="talk")
        admin.post(f"/chat/rooms/{room['id']}/messages", body="Hello")
        page = admin.post("/pages", title="Notes", project=project, visibility="project")
        admin.call("PATCH", f"/pages/{page['id']}", title="More notes")
        admin.post(f"/projects/{project}/repos", name=project.lower())

    act_in("SEC")
    file_issue(admin, confidential=True)
    admin.call("PATCH", f"/pages/{admin.post('/pages', title='Diary')['id']}", title="Mine")
    assert [each.subjects() for each in watching] == [[]] * 4
    assert broken.show()["last_error"] is None

    act_in("DX")
    assert [len(each.subjects()) for each in watching] == [1] * 4
    assert (broken.subjects(), broken.show()["last_error"]["subject"][-4:]) == ([], "DX-2")
    for path in (broken.path, f"{broken.path}/firings"):
        assert admin.request("GET", path).status_code == 404
    assert admin.request("POST", f"{broken.path}/disable").status_code == 404
    assert admin.get("/automations")["items"] == []


def test_only_events_while_it_is_active_fire_it_and_only_so_many(org, admin, tmp_path):
    async def needed(core):
        return await FIRINGS.needed(await core.operate(org.id))

    file_issue(admin)
    assert org.server.with_core(needed) == set()
    automation = Automation(admin, max_firings=3)
    export = tmp_path / "old.json"
    export.write_text(json.dumps({"records": [{"source_id": "JIRA-1", "title": "Old"}]}))
    job = "33333333-3333-3333-3333-333333333333"
    done = admin.myelin(
        "issue", "import", "--from", "jira", "--job", job, "--input", export, "--run"
    )
    assert done.returncode == 0, done.stderr
    file_issue(admin)
    settle(admin)
    assert automation.do("pause")["status"] == "paused"
    file_issue(admin)
    automation.do("resume")
    admin.post(f"{automation.agent.path}/suspend")
    file_issue(admin)
    settle(admin)
    assert automation.show()["last_error"]["message"] == "Helper is suspended"
    admin.post(f"{automation.agent.path}/resume")
    race(8, lambda _: file_issue(admin))

    assert automation.subjects() == [f"issue/issue/DX-{number}" for number in (3, 6, 7)]
    assert automation.show()["status"] == "exhausted"
    assert admin.get(f"{automation.path}/firings", limit=2)["next_cursor"] == "2"
    automation.do("disable")
    assert admin.request("POST", f"{automation.path}/resume").status_code == 409


def test_a_held_firing_costs_nothing_and_is_decided_once_by_its_owner(org, admin, ana):
    automation = Automation(ana, require_human_approval=True)
    for _ in range(3):
        file_issue(admin, body="Please look")
    automation.firing("pending", number=3)
    first, second, _ = automation.history()
    assert (len(cards_of(ana)), cards_of(admin), automation.agent.runs()) == (3, [], [])
    card = ana.get(f"/gates/{first['gate']}")
    assert (card["asked_by"], card["input"]["text"]) == ("Helper (agent for ana)", "Please look")
    assert admin.request("POST", f"/gates/{first['gate']}/approve").status_code == 404

    path = f"{automation.path}/firings/{first['id']}/approve"
    statuses = race(6, lambda _: ana.request("POST", path).status_code)
    assert (sorted(statuses), len(automation.agent.runs())) == ([200] + [409] * 5, 1)
    ana.post(f"/gates/{second['gate']}/reject")

    as_if_restored(org)
    interrupted = "a restore from a backup interrupted it"
    assert [
        (each["status"], each["reason"], each["decided_by"]) for each in automation.history()
    ] == [
        ("stopped", interrupted, "ana"),
        ("rejected", "ana rejected it", "ana"),
        ("stopped", interrupted, None),
    ]
    assert cards_of(ana) == []


def test_suspending_an_agent_withdraws_its_held_firings(admin, ana):
    file_issue(admin)
    automation = Automation(ana, event="issue.issue.updated", require_human_approval=True)
    admin.call("PATCH", "/issues/DX-1", add_assignees=["ana"])
    card = ana.get(f"/gates/{automation.firing('pending')['gate']}")
    assert card["input"]["payload"]["assignees"] == "ana"
    admin.post(f"{automation.agent.path}/suspend")
    assert (automation.firing()["reason"], cards_of(ana)) == ("the agent was suspended", [])


def test_disabling_closes_every_firing_in_one_command(admin):
    automation = Automation(admin, require_human_approval=True)
    file_issue(admin)
    file_issue(admin)
    waiting = automation.firing("pending", number=2)
    admin.post(f"{automation.path}/firings/1/approve")
    assert automation.history()[0]["budget_held_minor_units"] == 250_000
    automation.do("disable")

    ends = {(each["status"], each["ended_at"]) for each in automation.history()}
    assert [status for status, _ in ends] == ["stopped"]
    assert (automation.history()[0]["budget_held_minor_units"], cards_of(admin)) == (0, [])
    assert admin.request("POST", f"/gates/{waiting['gate']}/approve").status_code == 409


def test_an_agent_never_wakes_itself_and_two_cannot_for_ever(admin, provider, workers):
    script = provider.script(calls("issues_create", project="DX", title="Another"), Says("Done"))
    one = Automation(admin, "issues.create", task=script.task)
    workers.start()
    file_issue(admin)
    one.firing()
    assert one.subjects() == ["issue/issue/DX-1"]

    other = Automation(admin, "issues.create", task=script.task, where="event.by_agent")
    file_issue(admin)
    error = eventually(lambda: other.show()["last_error"])
    assert "chain of 5 reactions" in error["message"]
    assert (len(one.subjects()), len(other.subjects())) == (4, 2)


def test_caveats_narrow_the_tools_and_the_repositories_of_its_runs(team, provider, workers):
    def read_back(request):
        return calls("git_read_file", repo=data_in(request)["payload"]["repo"], path="poem.txt")

    team.admin.post("/projects/DX/repos", name="other")
    script = provider.script(read_back, calls("git_list_branches", repo="other"), Says("Done"))
    tools = ("git.read_file", "git.list_branches", "issues.create")
    narrowed = {"repo": "app", "caveat": ["repo.read"]}
    automation = Automation(
        team.author, *tools, event="git.ref.updated", task=script.task, **narrowed
    )
    workers.start()
    team.push("main", {"new.txt": "new\n"})

    read, refused = (step for step in automation.result()["steps"] if step["kind"] == "call")
    assert tools_in(script.requests[0]) == ["git_list_branches", "git_read_file"]
    assert (read.get("is_error"), refused["text"]) == (None, "Repository other was not found")
