"""The order of jobs, leases, logs, cancelling and running again."""

import json

from commands.ci.conductor import job_deadline
from domain.timers.model import TIMER
from domain.timers.operations import FIRE_TIMER, DueTimer
from tests.support.ci import Lease, simple, workflow
from tests.support.inbox import inbox
from tests.support.live import Stream
from tests.support.people import race
from tests.support.server import eventually

PIPELINE = workflow("""
    name: Pipeline
    on: push
    jobs:
      plan:
        runs-on: probe
        steps: [run: plan]
      test:
        needs: plan
        runs-on: probe
        strategy:
          max-parallel: 2
          matrix:
            python: ${{ fromJSON(needs.plan.outputs.pythons) }}
        steps: [run: test]
      flaky:
        needs: plan
        runs-on: probe
        continue-on-error: true
        steps: [run: flake]
      deploy:
        needs: [test, flaky]
        runs-on: probe
        steps: [run: deploy]
      alarm:
        needs: deploy
        if: failure()
        runs-on: probe
        steps: [run: ring]
""")


def events_of(org, *names):
    statement = "SELECT name, data::text FROM log.events WHERE org = %s AND name = ANY(%s)"
    rows = org.server.sql(statement + " ORDER BY position", [org.id, list(names)])
    return [(name, json.loads(data)) for name, data in rows]


def test_jobs_follow_their_needs_and_a_failure_is_told_and_mended(org, team, probe):
    commit = team.push("main", PIPELINE)
    plan = probe.claim()
    assert (plan.name, plan.contexts["github"]["sha"]) == ("plan", commit)
    assert probe.is_idle()
    plan.finish(outputs={"pythons": '["3.11", "3.12", "3.13"]'})

    first, second, flaky = probe.claim(), probe.claim(), probe.claim()
    assert (first.name, second.contexts["matrix"]) == ("test (3.11)", {"python": "3.12"})
    assert probe.is_idle()
    flaky.finish("failed")
    first.step(0, "Prepare", "succeeded", "ready\n")
    first.step(1, "Test", "failed", "noise\n" * 2000 + "\x1b[31m1 failed\x1b[0m\n")
    first.step(2, "Tidy", "succeeded", "tidied\n")
    first.finish("failed")
    assert second.is_cancelled()
    second.finish("cancelled")
    alarm = probe.claim()
    assert alarm.contexts["needs"] == {"deploy": {"result": "skipped", "outputs": {}}}
    alarm.finish()

    assert probe.view()["status"] == "failed"
    assert probe.jobs()["test (3.13)"] == "cancelled"
    checks = probe.checks(commit)
    assert [checks[name] for name in ("test", "deploy", "flaky")] == [
        "failure",
        "failure",
        "success",
    ]
    failure = team.admin.get("/runs/app:1/report")["failures"][0]
    assert (failure["job"], failure["step"]) == ("test (3.11)", "Test")
    assert failure["log_tail"].endswith("noise\n1 failed\n")
    assert len(failure["log_tail"]) <= 4000
    (name, failed), (_, result) = events_of(org, "ci.run.failed", "ci.result")
    assert (name, failed["source_ref"]) == ("ci.run.failed", "refs/heads/main")
    assert (result["status"], result["repo_ref"]) == ("failed", f"myelin://{org.name}/git/repo/app")
    assert inbox(team.author) == [("app run 1", "run_failed")]

    team.author.post("/runs/app:1/rerun", failed=True)
    for name in ("test (3.11)", "test (3.12)", "test (3.13)", "deploy"):
        again = probe.claim()
        assert (again.name, again.contexts["github"]["run_attempt"]) == (name, "2")
        again.finish()
    assert (probe.view()["status"], probe.jobs()["alarm"]) == ("succeeded", "skipped")
    assert set(probe.checks(commit).values()) == {"success"}
    assert not inbox(team.author)


def test_what_cannot_run_fails_with_its_line(team, probe):
    files = workflow("""
        on: push
        jobs:
          other:
            runs-on: probe
            continue-on-error: true
            steps: [uses: someone/else@v1]
          systems:
            strategy: {matrix: {os: [windows-latest, gpu]}}
            runs-on: ${{ matrix.os }}
            steps: [run: make]
    """)
    team.push("main", files | workflow("on: [push\n", "broken"))
    assert [run["status"] for run in probe.await_runs(2)] == ["failed", "failed"]
    assert probe.view(1)["reason"].startswith(".github/workflows/broken.yml:2: This is not YAML")
    assert [job["reason"].removeprefix(".github/workflows/") for job in probe.view(2)["jobs"]] == [
        "ci.yml:6: The action someone/else@v1 is not supported",
        "ci.yml:9: windows-latest is not supported: jobs run on Linux",
        "ci.yml:9: No runner has the labels gpu",
    ]
    checked = team.admin.myelin("ci", "check", str(team.work.path))
    assert checked.returncode == 1
    assert "ci.yml: fails on push\n  .github/workflows/ci.yml:6: The action" in checked.stdout


def test_a_job_is_given_out_once_and_a_lapsed_lease_is_fenced(org, team, probe):
    team.push("main", simple())
    assert probe.runner.get("/runner/work", seconds=20)["is_ready"]
    claims = race(4, lambda n: probe.runner.post("/runner/leases", f"k{n}", lease_seconds=2))
    ((key, given),) = [(f"k{n}", c["assignment"]) for n, c in enumerate(claims) if c["assignment"]]
    assert probe.runner.post("/runner/leases", key, lease_seconds=2)["assignment"] == given
    lease = Lease(probe.runner, given)
    other = team.admin.holding(team.admin.post("/runners", name="other")["token"])
    assert Lease(other, given).attempt("renew").status_code == 409
    assert Lease(team.admin, given).attempt("renew").status_code == 403
    assert other.request("GET", "/repos/app").status_code == 404

    eventually(lambda: probe.view()["status"] == "failed")
    assert probe.view()["jobs"][0]["reason"] == "The runner probe stopped answering"
    late = [lease.attempt("renew"), lease.append(0, b"a"), lease.put("artifacts/a", b"a")]
    late += [lease.attempt("finish", result=result) for result in ("succeeded", "failed")]
    assert {response.json()["error"]["code"] for response in late} == {"lease_lost"}
    assert lease.as_job.request("GET", "/repos/app").status_code == 401
    assert probe.runner.post("/runner/leases", key, lease_seconds=2)["assignment"] is None
    assert len(events_of(org, "ci.result")) == 1

    team.admin.call("DELETE", "/runners/other")
    assert other.request("POST", "/runner/leases").status_code == 401


def test_no_renewal_keeps_a_job_past_its_time_limit(org, team, probe):
    text = "on: push\njobs:\n  a: {runs-on: probe, timeout-minutes: 0.00001, steps: [run: a]}"
    team.push("main", workflow(text))
    lease = probe.claim(lease_seconds=300)
    assert lease.attempt("renew").is_success

    async def lapse(core):
        session, name = await core.operate(org.id), f"{job_deadline.kind}/{lease.given['lease']}"
        pending = await session.snapshot.load(TIMER, name)
        await core.execute(session, FIRE_TIMER, DueTimer(name, pending.position))

    org.server.with_core(lapse)
    assert probe.view()["jobs"][0]["reason"].startswith("It ran past its limit")
    assert lease.attempt("finish", result="succeeded").json()["error"]["code"] == "lease_lost"


def test_a_log_is_appended_once_followed_live_and_compacted(org, team, probe):
    team.push("main", simple())
    lease, text = probe.claim(), "größer\n" * 12 + "\x1b]0;title\x07\x1b[1mend\x1b[0m\n"
    content = text.encode()
    with Stream(team.author, "ci:app:1") as stream:
        for start in range(0, len(content), 7):
            assert lease.append(
                max(0, start - 3), content[max(0, start - 3) : start + 7]
            ).is_success
        assert stream.take(1)[0]["data"]["job"] == 1
    assert lease.append(0, content).is_success
    assert lease.append(len(content) + 1, b"gap").status_code == 409
    cut = team.author.get("/runs/app:1/jobs/test/log", limit=5)
    assert (cut["text"], cut["next_offset"], cut["is_complete"]) == ("grö", 4, False)
    lease.finish()
    lease.finish()

    eventually(lambda: events_of(org, "ci.log.replaced"))
    rest = team.author.get("/runs/app:1/jobs/1/log", offset=4)
    assert (cut["text"] + rest["text"], rest["is_complete"]) == (text, True)
    run = probe.view()["id"]
    assert team.author.myelin("ci", "logs", run).stdout == "== test\n" + "größer\n" * 12 + "end\n"
    assert "test: succeeded on probe" in team.author.myelin("ci", "view", run).stdout
    stranger = org.add("stranger")
    assert stranger.request("GET", f"/runs/{run}/jobs/1/log").status_code == 404
    assert stranger.get("/runs")["items"] == []


def test_a_concurrency_group_lets_one_run_go_and_the_newest_wait(team, probe):
    files = workflow("""
        on: push
        concurrency:
          group: deploy
          cancel-in-progress: ${{ contains(github.event.head_commit.message, 'urgent') }}
        jobs:
          deploy: {runs-on: probe, steps: [run: deploy]}
          tidy: {runs-on: probe, needs: deploy, if: always(), steps: [run: tidy]}
    """)
    team.push("main", files)
    first = probe.claim()
    team.push("main", {}, "second")
    team.push("main", {}, "third")
    assert [run["status"] for run in probe.await_runs(3)] == ["running", "cancelled", "queued"]
    assert not first.is_cancelled(0)
    team.push("main", {}, "urgent")
    assert first.is_cancelled()
    assert probe.is_idle()
    first.finish("cancelled")
    tidy = probe.claim()
    assert (tidy.name, tidy.contexts["github"]["run_number"]) == ("tidy", "1")
    tidy.finish()
    assert [run["status"] for run in probe.runs()] == ["cancelled"] * 3 + ["queued"]

    def act(index):
        if index:
            probe.claim().finish()
            return probe.claim().finish()
        return team.author.myelin("ci", "watch", "app:4")

    watched = race(2, act)[0]
    assert (watched.returncode, watched.stdout.splitlines()[-1]) == (0, "app:4 succeeded")


def test_jobs_of_one_group_take_turns_and_a_deleted_repository_stops_them(team, probe):
    files = workflow("""
        on: push
        jobs:
          a: {runs-on: probe, concurrency: db, steps: [run: a]}
          b: {runs-on: probe, concurrency: db, steps: [run: b]}
          c: {runs-on: probe, needs: b, steps: [run: c]}
    """)
    team.push("main", files)
    first = probe.claim()
    assert probe.is_idle()
    first.finish()
    second = probe.claim()
    team.admin.call("DELETE", "/repos/app", confirm="app")
    assert second.is_cancelled()
    second.finish()
    assert probe.is_idle()
