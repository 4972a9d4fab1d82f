"""The tools themselves."""

import json

from msgspec.structs import fields

from domain.tools.arguments import input_schema
from domain.tools.catalogue import TOOLS
from domain.tools.results import MAX_RESULT
from tests.support.agents import Agent


def test_schemas_are_short_and_names_stay_apart_without_their_dots():
    assert len({declared.mcp_name for declared in TOOLS.values()}) == len(TOOLS)
    for name, declared in TOOLS.items():
        schema = input_schema(name)
        assert len(json.dumps(schema)) < 1600, name
        assert ("idempotency_key" in schema["properties"]) == declared.mutates
        needed = [field.name for field in fields(declared.operation.input) if field.required]
        assert set(needed) == set(schema["required"]), name


def test_refs_lead_from_one_tool_to_the_next(team):
    team.admin.post("/projects/DX/chat/rooms", name="general")
    run = Agent(team.author, *TOOLS).run()
    (project,) = run.do("projects.list")["items"]
    assert (project["prefix"], project["default_issue_type"]) == ("DX", "Task")

    run.do("issues.create", project=project["ref"], title="Walrus crash", labels=["bug"], body=None)
    (issue,) = run.do("issues.list")["items"]
    run.do("issues.comment", key=issue["ref"], body="A narwhal did it")
    (hit,) = run.do("search.query", query="narwhal")["items"]
    assert run.do("issues.view", key=hit["ref"])["comments"][0]["body"] == "A narwhal did it"
    assert run.do("issues.edit", key=issue["ref"], priority="high")["priority"] == "high"
    assert run.do("issues.close", key=issue["ref"])["state"] == "closed"
    assert len(run.do("issues.timeline", key=issue["ref"])["items"]) == 4

    run.do("knowledge.create_page", project=project["ref"], title="Runbook", body="Step one")
    (page,) = run.do("knowledge.list_pages")["items"]
    link = {"page": page["ref"], "target": issue["ref"], "idempotency_key": "link"}
    assert run.do("knowledge.link_work", **link) == run.do("knowledge.link_work", **link)
    read = run.do("knowledge.read_page", page=page["ref"])
    assert (read["owner"], read["updated_by"]) == ("author", "Helper (agent for author)")
    assert read["body"].count(issue["ref"]) == 1
    edit = {"page": page["ref"], "body": "Step two", "base_revision": read["revision"]}
    assert run.do("knowledge.edit_page", **edit)["revision"] == 3

    (room,) = run.do("chat.list_conversations")["items"]
    posted = run.do("chat.post", room=room["ref"], body="Done, @author")
    run.do("chat.reply", message=posted["ref"], body="And tested")
    assert run.do("chat.read_messages", room=room["ref"])["items"][0]["reply_count"] == 1
    assert run.do("chat.read_thread", message=posted["ref"])["items"][0]["body"] == "And tested"
    told = team.author.get("/inbox", view="mentions")["items"]
    assert [item["summary"] for item in told] == ["Helper (agent for author) mentioned you"]

    (repo,) = run.do("git.list_repositories")["items"]
    (found,) = run.do("git.search_code", query="line 40")["items"]
    file = run.do("git.read_file", repo=found["ref"], path=found["title"])
    change = {"repo": repo["ref"], "path": "poem.txt", "base": file["revision"]["commit"]}
    written = run.do("git.write_file", **change, text="shorter\n", new_branch="trim")
    gone = {"repo": "app", "path": "README.md", "branch": "trim", "base": written["commit"]}
    run.do("git.delete_file", **gone)
    commit = run.do("git.list_commits", repo="app", ref="trim")["items"][0]
    assert commit["author"] == "Helper (agent for author)"
    assert len(run.do("git.list_branches", repo="app")["items"]) == 2
    pull = run.do("git.open_pr", repo=repo["ref"], head="trim", title="Trim the poem")
    assert [one["ref"] for one in run.do("git.list_prs")["items"]] == [pull["ref"]]
    assert "+shorter" in run.do("git.read_pr_patch", repo=pull["ref"])["text"]
    run.do("git.comment_on_pr", repo=pull["ref"], body="Why", path="poem.txt", line=1)
    assert len(run.do("git.view_pr", repo="app", number=1)["threads"]) == 1
    assert len(team.author.get("/pulls", view="yours")["items"]) == 1


def test_bad_arguments_name_their_cause_and_a_key_holds_one_call(ana):
    run = Agent(ana, "issues.create", "issues.list").run()
    assert "it has project, title" in run.refusal("issues.create", project="DX", titel="A")[1]
    assert run.refusal("issues.create", project="DX") == (422, "title is required")
    assert run.refusal("issues.list", limit=500) == (422, "limit must be at most 100")
    assert run.refusal("issues.nothing")[0] == 404
    filing = {"project": "DX", "title": "Once", "idempotency_key": "k"}
    assert run.do("issues_create", **filing) == run.agent.run().do("issues.create", **filing)
    assert run.refusal("issues.create", **filing | {"title": "Other"})[0] == 422
    assert ana.post("/projects/DX/issues", key="k", title="Hers")["key"] == "DX-2"


def test_results_are_bounded_and_nothing_is_skipped_unsaid(team):
    text = "".join(f"ligne numéro {number}\n" for number in range(5000))
    team.push("main", {"long.txt": text})
    for _ in range(40):
        team.author.post("/projects/DX/issues", title="t" * 500, body="b" * 20_000)
    run = Agent(team.author, "git.read_file", "issues.list").run()

    parts, offset = [], 0
    while offset is not None:
        part = run.do("git.read_file", repo="app", path="long.txt", offset=offset)
        parts.append(part["text"])
        offset = part.get("next_offset")
    assert ("".join(parts), len(parts)) == (text, 3)

    keys, cursor = [], None
    while cursor or not keys:
        page = run.do("issues.list", limit=100, cursor=cursor)
        assert len(json.dumps(page, ensure_ascii=False, separators=",:")) <= MAX_RESULT
        assert page["items"][0]["body"].endswith("more characters left out]")
        keys, cursor = keys + [issue["key"] for issue in page["items"]], page["next_cursor"]
    assert len(set(keys)) == 40


def test_an_agents_review_is_advice_and_its_human_cannot_approve_its_work(team):
    team.rule(approvals=1)
    pull = team.propose("feature", reviewer=["reviewer"])
    pull.comment("Not yet for anyone", pending=True)
    run = Agent(
        team.reviewer, "git.review_pr", "git.view_pr", "git.write_file", "git.open_pr"
    ).run()
    review = run.do("git.review_pr", repo="app", number=1, verdict="approve")
    assert (review["standing"], pull.blockers()) == ("advisory", ["approvals"])
    assert pull.view()["requested_reviewers"] == ["reviewer"]
    assert pull.view()["threads"] == run.do("git.view_pr", repo="app", number=1)["threads"] == []

    run.do("git.write_file", repo="app", path="b.txt", text="b\n", new_branch="own")
    run.do("git.open_pr", repo="app", head="own", title="By the agent")
    own = team.reviewer.request("POST", "/repos/app/pulls/2/reviews", verdict="approve")
    assert own.status_code == 403


def test_an_agents_comment_is_no_first_response(org, ana):
    org.admin.call("PATCH", "/projects/DX/sla/targets/none", first_response="4h")
    org.admin.post("/projects/DX/issues", title="Help")

    def is_answered():
        return ana.get("/issues/DX-1")["sla_clocks"][0]["standing"] == "met"

    Agent(ana, "issues.comment").run().do("issues.comment", key="DX-1", body="On it")
    assert not is_answered()
    ana.post("/issues/DX-1/comments", body="On it")
    assert is_answered()
