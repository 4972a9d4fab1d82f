"""A tour of the command line, each line as people script it, and what it must have done."""

import json
import re
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from tests.support.agents import Agent
from tests.support.ci import Probe, simple
from tests.support.people import Organisation
from tests.support.pulls import Team
from tests.support.server import eventually

COMPANION_TOOLS = [
    *("ci.read_run", "git.open_pr", "git.list_repositories", "git.search_code", "git.read_file"),
    *("projects.list", "issues.list", "issues.view", "knowledge.list_pages"),
    *("knowledge.read_page", "knowledge.link_work", "chat.list_conversations", "chat.post"),
    "chat.read_messages",
]


def only(person, path, **filters):
    (item,) = person.every(path, **filters)
    return item


def test_two_profiles_their_context_and_git(server, org, admin, shell, browse):
    shell.sign_out()
    customer = Organisation(server)
    for person, line in (
        (admin, f"myelin --edge {server.url} auth login"),
        (customer.admin, f"myelin --profile customer-a --edge {server.url} auth login"),
    ):
        page = browse(person)
        with shell.started(line) as login:
            page.goto([login.stderr.readline().strip() for _ in range(3)][-1])
            page.get_by_role("button", name="Approve").click()
            assert f"Signed in to {person.org_name}" in login.stdout.read()

    rows = [row.split("\t") for row in shell.run("myelin context list").splitlines()]
    assert [(row[0], row[2]) for row in rows] == [
        ("default", org.name),
        ("customer-a", customer.name),
    ]
    shell.run("myelin context use customer-a")
    project = customer.admin.get("/projects/DX")["id"]
    shell.run(f"myelin context use --project {project}")
    assert {"customer-a", customer.name, project} <= set(
        shell.run("myelin context current").split()
    )

    clone_url = customer.admin.post("/projects/DX/repos", name="app")["clone_url"]
    assert shell.attempt(f"git ls-remote {clone_url}").returncode != 0
    shell.run("myelin auth configure-git")
    shell.run(f"git ls-remote {clone_url}")
    assert [line.split()[0] for line in shell.run("myelin doctor").splitlines()] == ["ok"] * 5


def test_an_external_agent_from_its_tools_to_its_retirement(admin, shell):
    listed = {line.split("\t")[0] for line in shell.run("myelin tool list").splitlines()}
    assert listed >= set(COMPANION_TOOLS)
    assert "run (string, required)" in shell.run("myelin tool show ci.read_run")
    tools = " ".join(f"--tool {tool}" for tool in COMPANION_TOOLS)
    for _ in range(2):
        shell.run(
            f'myelin agent create "Review companion" {tools} --idempotency-key review-companion'
        )
    agent = only(admin, "/agents")
    assert sorted(agent["tools"]) == sorted(COMPANION_TOOLS)

    with shell.started(f"myelin mcp serve --as {agent['id']}") as serving:

        def tell(method, **more):
            print(
                json.dumps({"jsonrpc": "2.0", "method": method, **more}),
                file=serving.stdin,
                flush=True,
            )
            return "id" in more and json.loads(serving.stdout.readline())["result"]

        client = {"capabilities": {}, "clientInfo": {"name": "tour", "version": "1"}}
        tell("initialize", id=1, params={"protocolVersion": "2025-06-18", **client})
        tell("notifications/initialized")
        called = tell("tools/call", id=2, params={"name": "projects_list", "arguments": {}})
        assert "Developer experience" in called["content"][0]["text"]
        serving.stdin.close()
        assert serving.wait(30) == 0
    assert only(admin, f"/agents/{agent['id']}/runs")["status"] != "running"

    for verb, key, status in (
        ("suspend", "pause", "suspended"),
        ("resume", "resume", "active"),
        ("retire", "retire", "retired"),
    ):
        shell.run(f"myelin agent {verb} {agent['id']} --idempotency-key {key}-review-companion")
        assert admin.get(f"/agents/{agent['id']}")["status"] == status


def test_a_private_thread_and_its_shell(admin, shell):
    agent = Agent(admin, "git.read_file")
    shell.run(
        f'myelin agent thread start "Investigate checkout race" --agent {agent.id} '
        "--retention-days 3 --idempotency-key investigate-checkout-race"
    )
    thread = only(admin, "/agent-threads")
    left = datetime.fromisoformat(thread["ends_at"]) - datetime.now(UTC)
    assert timedelta(days=2.9) < left <= timedelta(days=3)
    assert shell.run("myelin agent thread list").startswith(thread["id"])
    said = "The final reader still owns its checkout lease."
    shell.run(f'myelin agent thread say {thread["id"]} "{said}"')
    assert said in shell.run(f"myelin agent thread history {thread['id']}")
    assert shell.run(f"myelin agent thread ssh {thread['id']}", stdin="pwd\n") == "/workspace\n"


def test_an_automation_answers_a_red_mainline(admin, work, shell, model_says):
    model_says(
        {"tool": "issues_create", "arguments": {"project": "DX", "title": "The build is red"}},
        {"text": "I filed one issue."},
    )
    admin.post("/projects/DX/repos", name="core")
    shell.run(
        'myelin agent create "Mainline triage" --runtime hosted '
        "--tool ci.read_run --tool issues.create --idempotency-key mainline-triage"
    )
    shell.run(
        "myelin automation create --event ci.run.failed --repo core --branch main "
        f"--run-as {only(admin, '/agents')['id']} "
        '--task "Read the failed run and open one focused issue." '
        "--budget-minor-units 250000 --max-firings 10 --require-human-approval "
        "--idempotency-key red-mainline-triage"
    )
    automation, runner = only(admin, "/automations")["id"], Probe(admin)
    assert shell.run("myelin automation list").startswith(f"{automation}\tactive\tci.run.failed")
    assert "before each run" in shell.run(f"myelin automation show {automation}")

    def firings(status):
        listed = admin.every(f"/automations/{automation}/firings")
        return [firing for firing in listed if firing["status"] == status]

    def fail_a_run():
        work.commit(simple())
        work.git("push", admin.remote("core"), "main")
        runner.claim().finish("failed")
        return eventually(lambda: firings("pending"))[0]["id"]

    first = fail_a_run()
    shell.run(
        f"myelin automation approve {automation} {first} --idempotency-key approve-red-mainline"
    )
    eventually(lambda: firings("finished"))
    second = fail_a_run()
    shell.run(
        f"myelin automation reject {automation} {second} --idempotency-key reject-red-mainline"
    )
    history = shell.run(f"myelin automation history {automation}")
    rejected, completed = (line.split("\t") for line in history.splitlines())
    assert (rejected[:3], completed[:2]) == ([second, "rejected", "-"], [first, "finished"])
    assert only(admin, "/issues")["title"] == "The build is red"

    result = f"{automation} {completed[2]}"
    assert shell.run(f"myelin automation result {result}").endswith("I filed one issue.\n")
    shell.run(f"myelin automation erase-result {result} --idempotency-key erase-triage-result")
    assert shell.run(f"myelin automation result {result}").endswith("has been erased.\n")
    for verb, key, status in (
        ("pause", "pause", "paused"),
        ("resume", "resume", "active"),
        ("disable", "retire", "disabled"),
    ):
        shell.run(f"myelin automation {verb} {automation} --idempotency-key {key}-red-mainline")
        assert admin.get(f"/automations/{automation}")["status"] == status


def test_an_automation_with_a_condition(admin, shell, model_says):
    model_says({"text": "Ask the new owner."})
    agent = Agent(admin, "issues.view", runtime="hosted")
    shell.run(
        "myelin automation create --event issue.issue.updated "
        f"""--where "payload.change_kind == 'ownership'" --run-as {agent.id} """
        '--task "Read the ownership change and suggest the next useful step." '
        "--budget-minor-units 100000 --max-firings 10 --idempotency-key issue-ownership-review"
    )
    for title in ("Renamed", "Assigned"):
        admin.post("/projects/DX/issues", title=title)
    shell.run("myelin issue edit DX-1 --title Other && myelin issue assign DX-2 @me")
    path = f"/automations/{only(admin, '/automations')['id']}/firings"
    assert [each["subject"][-4:] for each in eventually(lambda: admin.every(path))] == ["DX-2"]


def test_gates_before_two_merges(org, work, shell):
    team = Team(org, work)
    run, pulls = Agent(org.admin, "git.merge").run(), [team.propose(name) for name in "ab"]
    good, bad = (run.ask("git.merge", repo="app", number=pull.number) for pull in pulls)
    assert re.fullmatch("gate:[0-9a-f]{32}", good)
    shell.run(f"myelin agent approve {good} --idempotency-key approve-exact-merge")
    shell.run(f"myelin agent reject {bad} --idempotency-key reject-exact-merge")
    assert [pull.view()["state"] for pull in pulls] == ["merged", "open"]
    assert org.admin.get(f"/gates/{bad}")["status"] == "rejected"

    assert shell.run("myelin repo list").startswith("app\tDX\tprivate\tmain\t")
    assert shell.run("myelin repo pr list").startswith("app\t2\tTitle of b\tb\tmain\topen\t")


def test_erasing_agent_data_chat_and_pull_request_text(org, admin, work, shell):
    pull = Team(org, work).propose("topic")
    pull.comment("A private remark", admin)
    shell.run("myelin chat create room && myelin chat send room 'A private word'")
    agent = Agent(admin, "issues.create")
    agent.run().do("issues.create", project="DX", title="By an agent")
    before = shell.run("myelin privacy agent-data status")
    shell.run("myelin privacy agent-data erase --confirm")
    assert shell.run("myelin privacy agent-data status") != before
    assert "erased your agent data" in admin.request("POST", "/agents", name="Another").text

    for scope, key in (
        ("chat-messages", "chat-history"),
        ("git-pull-request-text", "pull-request-text"),
    ):
        shell.run(
            f"myelin privacy request erase {scope} --confirm --idempotency-key erase-my-{key}"
        )
    eventually(
        lambda: {each["status"] for each in admin.every("/privacy/requests")} == {"completed"}
    )
    request = admin.every("/privacy/requests")[0]["id"]
    assert "completed" in shell.run(f"myelin privacy request status {request}")
    shell.write("certificate.json", shell.run(f"myelin privacy request certificate {request}"))
    assert "git-pull-request-text" in shell.run("myelin privacy verify certificate.json")
    assert "A private" not in shell.run("myelin chat history room && myelin repo pr view app 1")


def test_a_project_and_its_issues(server, shell):
    admin = Organisation(server, project=False).admin
    shell.sign_in(admin).run(
        'myelin project create "Developer experience" --prefix DX '
        "--idempotency-key developer-experience"
    )
    project = only(admin, "/projects")["id"]
    assert project in shell.run("myelin project show")
    assert shell.run("myelin project list") == f"DX\tDeveloper experience\t{project}\n"
    for _ in range(2):
        shell.run(
            'myelin issue create "Make onboarding uneventful" --idempotency-key onboarding-issue'
        )
    (row,) = shell.run("myelin issue list").splitlines()
    assert row.startswith("DX-1\topen\tMake onboarding uneventful\t")

    release = admin.post("/projects/DX/issues", title="Release")["ref"]
    shell.run(f"myelin issue relation add DX-1 blocks {release} --idempotency-key block-release")
    assert "DX-1 blocks DX-2" in shell.run("myelin issue view DX-1")
    relation, kind, *_ = shell.run("myelin issue relation list DX-1").split("\t")
    assert kind == "blocks"
    shell.run(f"myelin issue relation remove DX-1 {relation}")
    assert admin.get("/issues/DX-2")["relations"] == []
    shell.run("myelin issue close DX-1")
    assert admin.get("/issues/DX-1")["state"] == "closed"


def test_importing_records(admin, shell):
    kind = shell.json("myelin issue type list")["items"][0]["id"]
    record = {"source_id": "JIRA-41", "type_id": kind, "prefix": "DX", "title": "From Jira"}
    shell.write("jira-issues.json", json.dumps({"records": [record]}))
    line = f"myelin issue import --from jira --job {uuid4()} --input jira-issues.json"
    shell.run(f"{line} --dry-run")
    assert admin.every("/issues") == []
    for _ in range(2):
        shell.run(f"{line} --run --idempotency-key jira-import-3333")
    assert only(admin, "/issues")["title"] == "From Jira"


def test_the_inbox(org, admin, work, shell):
    team = Team(org, work)
    team.propose("topic", reviewer=["admin"])
    for title in ("To read", "To snooze"):
        team.author.post("/projects/DX/issues", title=title, assignees=["admin"])
    rows = [line.split("\t") for line in shell.run("myelin inbox list").splitlines()]
    ids = {title: row[0] for row in rows for title in ("To read", "To snooze") if title in row}
    assert len(rows) == 3
    shell.run(f"myelin inbox read {ids['To read']}")
    until = f"{datetime.now(UTC) + timedelta(days=30):%Y-%m-%d}T09:00:00Z"
    shell.run(f"myelin inbox snooze {ids['To snooze']} --until {until}")
    assert only(admin, "/inbox", state="snoozed")["id"] == ids["To snooze"]
    assert only(admin, "/inbox", state="unread")["title"] == "Title of topic"
    shell.run("myelin inbox read-all --view review-requests")
    assert admin.every("/inbox", state="unread") == []


def test_chat_and_a_page_both_point_at_an_issue(admin, shell):
    issue = admin.post("/projects/DX/issues", title="Ship it")["ref"]
    shell.run(
        'myelin chat create engineering --topic "Release coordination" '
        "--idempotency-key release-room"
    )
    room, *_, topic = shell.run("myelin chat list").strip().split("\t")
    assert topic == "Release coordination"
    sent = shell.run(
        f'myelin chat send {room} "Ready for review." --idempotency-key release-message'
    )
    root, reply = sent.split()[1].rstrip(":"), "Keep this decision with its root."
    shell.run(f'myelin chat reply {root} "{reply}" --idempotency-key release-reply')
    assert re.search(f"(?s)Ready for review.*{reply}", shell.run(f"myelin chat thread {root}"))
    shared = shell.run(f"myelin chat ref {room} {issue} --idempotency-key release-issue")
    history = shell.run(f"myelin chat history {room}")
    assert ("replies: 1" in history, "Ship it" in history, reply in history) == (True, True, False)
    card = f"myelin://{admin.org_name}/chat/message/{shared.split()[1].rstrip(':')}"
    assert issue in shell.run(f"myelin ref links {card}")

    shell.run(
        'myelin doc page create --title "Deployment runbook" --template runbook '
        "--idempotency-key deployment-runbook"
    )
    page = shell.run("myelin doc page list").split("\t")[0]
    shell.run(
        f'myelin doc page link {page} {issue} --note "Delivery is tracked by" '
        "--idempotency-key deployment-issue"
    )
    assert re.search("(?s)\n## .*Delivery is tracked by", shell.run(f"myelin doc page get {page}"))
    backlinks = shell.run(f"myelin ref backlinks {issue}")
    assert (card in backlinks, "Deployment runbook" in backlinks) == (True, True)


def test_a_procedure_seen_three_times_becomes_a_skill(shell):
    line = (
        'myelin observe --title "apply db migration hotfix" '
        '--summary "run migrate.sh, restart service, verify health"'
    )
    shell.run(line)
    assert "\t1\tapply db migration hotfix" in shell.run("myelin queue")
    shell.run(f"{line} && {line}")
    name = shell.run("myelin skills").split("\t")[0]
    assert "run migrate.sh" in shell.run(f'cat "$MYELIN_SKILLS_DIR"/{name}/SKILL.md')
