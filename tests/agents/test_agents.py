"""Agents, and the authority of their runs."""

import json
from datetime import UTC, datetime, timedelta

from domain.agents.tokens import spell_run_token
from domain.timers.model import TIMER
from domain.timers.operations import FIRE_TIMER, DueTimer
from tests.support.agents import Agent

ISSUE_TOOLS = ("issues.create", "issues.list", "issues.view", "issues.comment")


def test_the_command_line_creates_and_governs_an_agent(ana):
    create = (
        "agent",
        "create",
        "Review companion",
        "--tool",
        "git.open_pr",
        "--tool",
        "issues_view",
    )
    first, again = (ana.myelin(*create, "--idempotency-key", "a", "--json") for _ in range(2))
    agent = json.loads(first.stdout)
    assert json.loads(again.stdout) == agent
    assert (agent["tools"], agent["acts_for"]) == (["git.open_pr", "issues.view"], "ana")

    edit = ("agent", "edit", "review companion", "--remove-tool", "git.open_pr")
    assert ana.myelin(*edit).stdout == "Review companion has these tools: issues.view\n"
    assert ana.myelin("agent", "retire", agent["id"]).stdout == "Review companion is retired\n"
    assert "retired, for good" in ana.myelin("agent", "resume", agent["id"]).stderr
    assert "key (string, required)" in ana.myelin("tool", "show", "issues.view").stdout
    unknown = ana.request("POST", "/agents", name="Other", tool=["issues.burn"])
    assert (unknown.status_code, len(ana.get("/agents")["items"])) == (422, 1)


def test_only_its_human_runs_an_agent_and_an_owner_can_stop_it(org, ana):
    agent, bo = Agent(ana, "issues.list"), org.add("bo", "maintainer")
    assert bo.request("GET", agent.path).status_code == 404
    assert bo.request("POST", f"{agent.path}/runs").status_code == 404
    assert org.admin.request("POST", f"{agent.path}/runs").status_code == 403
    assert org.admin.request("PATCH", agent.path, add_tool=["git.merge"]).status_code == 403
    assert org.admin.post(f"{agent.path}/suspend")["status"] == "suspended"
    assert [one["id"] for one in org.admin.get("/agents", everyone=True)["items"]] == [agent.id]
    assert org.admin.get("/agents")["items"] == []


def test_an_agent_is_the_actor_and_writes_under_its_humans_key(server, org, ana):
    agent = Agent(ana, *ISSUE_TOOLS)
    run = agent.run()
    issue = run.do("issues.create", project="DX", title="Found a leak", confidential=True)
    assert issue["author"] == "Helper (agent for ana)"
    assert [each["key"] for each in ana.get("/issues")["items"]] == ["DX-1"]
    comment = run.do("issues.comment", key=issue["ref"], body="More on it")
    ana.call("DELETE", f"/issues/DX-1/comments/{comment['id']}")
    ana.post("/projects/DX/issues", title="By hand")

    rows = server.sql(
        "SELECT actor, delegator, data::json -> 'title' ->> 0 FROM log.events"
        " WHERE org = %s AND name = 'issue.issue.created' ORDER BY position",
        [org.id],
    )
    human, key = ana.get("/me")["id"], rows[1][2]
    assert rows == [(agent.id, human, key), (human, None, key)]
    audited = org.admin.get("/audit/entries", actor=agent.id)["items"]
    assert {(each["actor"], each["delegator"]) for each in audited} == {(issue["author"], "ana")}


def test_a_runs_token_reaches_nothing_but_its_own_tools(team):
    team.author.post("/projects/DX/issues", title="First")
    run = Agent(team.author, "issues.view", "git.read_file").run()
    assert [tool["name"] for tool in run.bearer.get("/tools")["items"]] == [
        "git.read_file",
        "issues.view",
    ]
    assert run.refusal("issues.list") == (403, "Helper has not been given the tool issues.list")

    home = f"/{team.org.name}"
    git = f"/git{home}/app.git/info/refs?service=git-upload-pack"
    api = ("/issues/DX-1", "/projects", "/me", "/agents", "/gates", "/live?topic=inbox")
    for path in (home, f"{home}/issues/DX-1", git, *(f"/api/v1{each}" for each in api)):
        assert run.bearer.http.get(path).status_code in (401, 403), path
    for path in ("/tokens", f"/agent-runs/{run.id}/renew", f"{run.agent.path}/runs"):
        fields = {"name": "mine"} if path == "/tokens" else {}
        assert run.bearer.request("POST", path, **fields).status_code == 403, path
    assert team.author.request("POST", "/tools/issues.view/call").status_code == 403


def test_a_token_lasts_a_minute_and_renewals_and_reads_move_no_access_position(server, org, ana):
    ana.post("/projects/DX/issues", title="First")
    agent = Agent(ana, "issues.view")
    position = "SELECT access_position FROM log.heads WHERE org = %s"
    before = server.sql(position, [org.id])
    run = agent.run()
    run.do("issues.view", key="DX-1")
    head = org.head
    renewed = ana.post(f"/agent-runs/{run.id}/renew")
    run.do("issues.view", key="DX-1")
    assert (renewed["expires_in"], org.head) == (60, head)

    async def minted_ago(core, seconds):
        sign, then = core.stores.keyring.installation_key.fingerprint, timedelta(seconds=seconds)
        return spell_run_token(sign, org.id, run.id, datetime.now(UTC) - then)

    young, old = (server.with_core(minted_ago, seconds) for seconds in (30, 61))
    stretched = old[:56] + young[56:66] + old[66:]
    statuses = [
        ana.holding(each).request("GET", "/tools").status_code for each in (young, old, stretched)
    ]
    assert statuses == [200, 401, 401]
    ana.post(f"/agent-runs/{run.id}/finish")
    assert server.sql(position, [org.id]) == before
    assert run.refusal("issues.view", key="DX-1")[0] == 401


def test_suspending_ends_every_run_and_resuming_revives_none(ana):
    agent = Agent(ana, "issues.list")
    runs = [agent.run(), agent.run()]
    runs[0].do("issues.list")
    ana.post(f"{agent.path}/suspend")
    assert ana.request("POST", f"{agent.path}/runs").status_code == 409
    ana.post(f"{agent.path}/resume")
    for run in runs:
        assert run.refusal("issues.list") == (
            401,
            "The agent's run has ended: the agent was suspended",
        )
        assert ana.request("POST", f"/agent-runs/{run.id}/renew").status_code == 409
    agent.run().do("issues.list")
    assert [run["status"] for run in agent.runs()] == ["running", "stopped", "stopped"]


def test_a_run_whose_client_stays_away_is_ended(server, org, ana):
    run = Agent(ana, "issues.list").run()

    async def let_a_week_pass(core):
        operator, name = await core.operate(org.id), f"run-idleness/{run.id}"
        pending = await operator.snapshot.load(TIMER, name)
        await core.execute(operator, FIRE_TIMER, DueTimer(name, pending.position))

    server.with_core(let_a_week_pass)
    assert run.refusal("issues.list") == (401, "The agent's run has ended: its client went away")


def test_what_its_human_or_the_agent_loses_the_run_loses_at_its_next_call(org, ana):
    ana.post("/projects/DX/issues", title="First")
    agent = Agent(ana, *ISSUE_TOOLS)
    run = agent.run()
    run.do("issues.comment", key="DX-1", body="Hello")

    org.admin.call("PUT", "/projects/DX/members/ana", role="reader")
    assert run.refusal("issues.comment", key="DX-1", body="Again")[0] == 403
    ana.call("PATCH", agent.path, remove_tool=["issues.comment", "issues.create"])
    assert len(run.bearer.get("/tools")["items"]) == 2
    org.admin.call("DELETE", "/projects/DX/members/ana")
    assert run.refusal("issues.view", key="DX-1")[0] == 404
    assert run.do("issues.list")["items"] == []
    org.admin.post("/users/ana/deactivate")
    org.admin.post("/users/ana/reactivate")
    assert run.refusal("issues.list")[0] == 401


def test_a_run_has_no_more_than_the_token_that_began_it(ana):
    agent = Agent(ana, *ISSUE_TOOLS)
    made = ana.post("/tokens", name="narrow", scope=["agent:write", "issue:read"])
    agent.human = ana.holding(made["token"])
    wide = ana.post(f"{agent.path}/runs", key="wide")
    assert agent.human.request("POST", f"{agent.path}/runs", "wide").status_code == 403
    assert agent.human.request("POST", f"/agent-runs/{wide['id']}/renew").status_code == 403
    run = agent.run()
    run.do("issues.list")
    assert run.refusal("issues.create", project="DX", title="No")[0] == 403
    ana.call("DELETE", f"/tokens/{made['id']}")
    assert run.refusal("issues.list")[0] == 401
    assert ana.get(f"{agent.path}/runs")["items"][0]["status"] == "stopped"


def test_caveats_narrow_the_tools_and_keep_a_run_to_one_repository(team):
    team.admin.post("/projects/DX/repos", name="other")
    team.admin.call("PUT", "/repos/other/contents", path="notes.txt", text="line 1 elsewhere\n")
    git_tools = ("git.list_repositories", "git.read_file", "git.search_code", "git.write_file")
    agent = Agent(team.author, *git_tools, "issues.create")

    reading = agent.run(caveat=["repo.read"], repo="app")
    assert len(reading.bearer.get("/tools")["items"]) == 3
    assert "caveats rule out" in reading.refusal("issues.create", project="DX", title="No")[1]
    assert [repo["name"] for repo in reading.do("git.list_repositories")["items"]] == ["app"]
    assert {hit["label"] for hit in reading.do("git.search_code", query="line 1")["items"]} == {
        "app"
    }
    assert reading.refusal("git.read_file", repo="other", path="notes.txt")[0] == 404
    write = {"repo": "other", "path": "a", "text": "a", "new_branch": "b"}
    assert agent.run(repo="app").refusal("git.write_file", **write)[0] == 404

    decorative = team.author.request("POST", f"{agent.path}/runs", caveat=["chat.post"])
    assert "No tool of Helper uses chat.post" in decorative.text


def test_no_client_can_run_a_hosted_agent(ana):
    agent = Agent(ana, *ISSUE_TOOLS, runtime="hosted")
    assert ana.request("POST", f"{agent.path}/runs").status_code == 409
