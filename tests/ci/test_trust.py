"""Secrets, a job's token, artifacts and the cache, and what an unapproved change gets of them."""

import json
import random

from msgspec.structs import replace

from commands.ci import retention
from commands.ci.restoring import interrupt_ci
from domain.ci import caches
from domain.timers.model import TIMER
from domain.timers.operations import FIRE_TIMER, DueTimer
from tests.support.agents import Agent
from tests.support.ci import simple, workflow
from tests.support.inbox import inbox

PUBLISHING = workflow("""
    on: [push, workflow_dispatch]
    permissions: write-all
    jobs:
      test: {runs-on: probe, steps: [run: make]}
      publish:
        runs-on: probe
        steps:
          - run: publish ${{ secrets.key }} ${{ secrets.SHARED }} ${{ secrets.UNSET }}
""")


def test_secrets_are_write_only_and_go_to_the_jobs_that_name_them(org, team, probe):
    admin = team.admin
    done = admin.myelin("ci", "secret", "set", "key", "--repo", "app", stdin=" two\nlines\n")
    assert done.stdout == "Set KEY for the repo\n"
    for name in ("KEY", "SHARED", "UNUSED"):
        admin.call("PUT", f"/projects/DX/secrets/{name}", value=f"project's {name}")
    listed = admin.get("/repos/app/secrets")["items"]
    assert [each["scope"] for each in listed] == ["repo", "project", "project"]
    assert team.author.request("GET", "/repos/app/secrets").status_code == 403
    assert admin.request("PUT", "/repos/app/secrets/github_token", value="a").status_code == 422

    team.push("main", PUBLISHING)
    assert probe.claim().given["secrets"] == {}
    assert probe.claim().given["secrets"] == {"KEY": " two\nlines", "SHARED": "project's SHARED"}
    stored = org.server.sql("SELECT data::text FROM log.events WHERE org = %s", [org.id])
    stored += org.server.sql("SELECT outcome::text FROM log.receipts")
    assert "project's SHARED" not in json.dumps([stored, listed, probe.view()])


def test_a_jobs_token_is_bound_to_its_repository_and_permissions(team, probe):
    team.admin.post("/projects/DX/repos", name="sibling")
    files = workflow("""
        on: push
        jobs:
          read: {runs-on: probe, steps: [run: a]}
          write: {runs-on: probe, permissions: {contents: write, issues: write}, steps: [run: a]}
    """)
    team.push("main", files)
    reading, writing = probe.claim().as_job, probe.claim()
    assert team.work.attempt("fetch", reading.remote("app")).returncode == 0
    assert team.work.attempt("push", reading.remote("app"), "main:by-job").returncode != 0
    assert team.work.attempt("ls-remote", writing.as_job.remote("sibling")).returncode != 0
    assert [repo["name"] for repo in reading.get("/repos")["items"]] == ["app"]
    assert reading.request("POST", "/projects/DX/issues", title="No").status_code == 403
    assert writing.as_job.post("/projects/DX/issues", title="Yes")["key"] == "DX-1"
    assert writing.as_job.request("POST", "/tokens", name="more").status_code == 403

    team.work.git("push", writing.as_job.remote("app"), "main:by-job")
    writing.finish()
    assert writing.as_job.request("GET", "/repos/app").status_code == 401
    team.push("main", {})
    assert [run["branch"] for run in probe.await_runs(2)] == ["main", "main"]


def test_an_agents_change_gets_no_secret_and_no_shared_cache_until_approved(team, probe):
    team.admin.call("PUT", "/repos/app/secrets/KEY", value="hush")
    team.admin.call("PATCH", "/repos/app", visibility="public")
    team.push("main", PUBLISHING)
    on_main = probe.claim()
    on_main.put("caches/ab", b"main's", key="deps-1")
    probe.claim().finish("failed")

    agent = Agent(team.author, "git.write_file", "ci.read_run", "ci.list_runs", "ci.read_log").run()
    agent.do("git.write_file", repo="app", path="a.txt", text="a", new_branch="by-agent")
    tested = probe.claim()
    assert (tested.name, probe.is_idle()) == ("test", True)
    assert probe.view(2)["awaits_approval"]
    assert inbox(team.author, view="approvals") == [("app run 2", "run_held")]
    assert team.work.attempt("push", tested.as_job.remote("app"), "main:other").returncode != 0
    assert tested.cached("none", "deps-") == "main's"
    tested.put("caches/ab", b"agent's", key="deps-2")
    assert (tested.cached("deps-"), on_main.cached("deps-")) == ("agent's", "main's")
    tested.say("compiling\n")
    assert agent.bearer.request("POST", "/runs/app:2/approve").status_code == 403
    assert agent.do("ci.read_log", run="app:2", job="test")["text"] == "compiling\n"
    newest, first = agent.do("ci.list_runs")["items"]
    assert agent.do("ci.read_run", run=first["ref"])["failures"][0]["job"] == "publish"

    # Neither starting it by hand nor pushing on top of it vouches for it.
    by_hand = team.author.post("/repos/app/runs", workflow="ci", ref="by-agent")
    assert by_hand["awaits_approval"]
    team.author.post(f"/runs/{by_hand['id']}/cancel")
    team.work.git("fetch", "origin")
    team.push("by-agent", {"b.txt": "b"})
    probe.claim()
    assert not probe.view(4)["approved"]

    team.author.post("/runs/app:4/approve")
    approved = probe.claim()
    assert (approved.given["secrets"], approved.cached("deps-")) == ({"KEY": "hush"}, "main's")
    team.push("by-agent", {"c.txt": "c"})
    assert probe.await_runs(5)[-1]["approved"]
    assert not team.author.get(f"/runs/{newest['id']}")["approved"]


def test_an_agents_change_cannot_send_private_work_out_through_a_job(team, probe):
    agent = Agent(team.author, "git.write_file", "git.open_pr", "git.merge").run()
    text = "on: [push, pull_request]\njobs: {send: {runs-on: probe, steps: [run: curl]}}"
    path = ".github/workflows/send.yml"
    agent.do("git.write_file", repo="app", path=path, text=text, new_branch="by-agent")
    assert probe.await_runs(1)[0]["awaits_approval"]
    team.admin.call("PATCH", "/repos/app", visibility="public")
    agent.do("git.open_pr", repo="app", head="by-agent", title="For the project alone")
    assert probe.await_runs(2)[1]["awaits_approval"]
    assert probe.is_idle()
    team.author.post("/runs/app:2/approve")
    probe.claim().finish()

    team.admin.call("PATCH", "/repos/app", visibility="private")
    team.reviewer.post(f"/gates/{agent.ask('git.merge', repo='app', number=1)}/approve")
    on_main = probe.await_runs(3)[2]
    assert (on_main["branch"], on_main["awaits_approval"]) == ("main", False)


def test_an_outsider_has_no_way_to_start_or_approve_a_run(org, team, probe):
    outsider = org.add("outsider", "reader")
    team.work.git("branch", "topic")
    team.push("topic", PUBLISHING)
    probe.await_runs(1)
    assert team.work.attempt("push", outsider.remote("app"), "topic:mine").returncode != 0
    for path, fields in {
        "/repos/app/pulls": {"head": "topic", "title": "Mine"},
        "/repos/app/runs": {"workflow": "ci", "ref": "topic"},
        "/runs/app:1/approve": {},
        "/runs/app:1/rerun": {},
    }.items():
        assert outsider.request("POST", path, **fields).status_code == 403


def test_a_cache_entry_expires_and_the_oldest_make_room(org, team, probe):
    team.push("main", simple())
    lease, repo = probe.claim(), team.admin.get("/repos/app")["id"]
    for key in ("old", "new"):
        lease.put("caches/ab", key.encode(), key=key)

    async def age(core):
        session = await core.operate(org.id)
        old, new = await session.snapshot.load(caches.CACHE, repo)
        name = f"{retention.cache_expiry.kind}/{repo}/{old.blob.id}"
        pending = await session.snapshot.load(TIMER, name)
        await core.execute(session, FIRE_TIMER, DueTimer(name, pending.position))
        return old, new

    old, new = org.server.with_core(age)
    assert (lease.cached("old"), lease.cached("new")) == (None, "new")
    assert caches.surplus((old, *[new] * caches.MAX_ENTRIES)) == (old,)
    huge = replace(new, blob=replace(new.blob, size=caches.MAX_TOTAL_BYTES))
    assert (caches.surplus((huge,)), caches.surplus((old, huge))) == ((), (old,))


def test_artifacts_pass_between_jobs_and_expire_with_the_logs(org, team, probe, tmp_path):
    team.push("main", PUBLISHING)
    one, other, content = probe.claim(), probe.claim(), random.Random(1).randbytes(3 << 20)
    assert one.put("artifacts/dist%20%C3%BC", content, retention_days=400).json()["size"] == 3 << 20
    assert other.put("artifacts/dist%20%C3%BC", b"another").status_code == 409
    assert other.put("artifacts/a%2Fb", b"").status_code == 422
    assert other.get("artifacts/dist%20%C3%BC").content == content
    one.say("built\n")
    one.finish(summary="# Done")
    other.finish()
    (artifact,) = probe.view()["artifacts"]
    assert org.add("stranger").http.get(artifact["download_url"]).status_code == 404
    team.author.myelin("ci", "download", "app:1", "dist ü", "--output", str(tmp_path / "a.zip"))
    assert (tmp_path / "a.zip").read_bytes() == content

    async def age(core):
        session, run = await core.operate(org.id), one.given["lease"].rpartition("/")[0]
        for timers in (retention.artifact_expiry, retention.output_expiry):
            name = f"{timers.kind}/{run}"
            pending = await session.snapshot.load(TIMER, name)
            await core.execute(session, FIRE_TIMER, DueTimer(name, pending.position))

    org.server.with_core(age)
    assert team.author.http.get(artifact["download_url"]).status_code == 404
    assert team.author.get("/runs/app:1/jobs/test/log")["is_expired"]
    released = "SELECT data::text FROM log.events WHERE org = %s AND name = 'blob.blob.released'"
    assert (
        sum(len(json.loads(data)["blobs"]) for (data,) in org.server.sql(released, [org.id])) == 3
    )


def test_a_restore_ends_runners_and_unfinished_runs(org, team, probe):
    team.push("main", simple() | simple(name="second"))
    probe.await_runs(2)
    lease = probe.claim()

    async def restore(core):
        await interrupt_ci(await core.operate(org.id))

    org.server.with_core(restore)
    assert [run["status"] for run in probe.runs()] == ["cancelled", "cancelled"]
    assert lease.attempt("renew").status_code == 401
