"""What starts a run, and what a run's checks do to a merge."""

import subprocess

from commands.ci.starting import schedule_timer
from domain.timers.model import TIMER
from domain.timers.operations import FIRE_TIMER, DueTimer
from runners.ci_triggers import TRIGGERS
from runners.reactors import Reaction
from store import log
from store.git.glimpse import names_at_top
from tests.support.ci import simple, workflow
from tests.support.server import eventually


def started(probe, count):
    return [(run["file"].split("/")[-1], run["branch"]) for run in probe.await_runs(count)]


def test_a_push_starts_each_workflow_that_its_filters_let_through(team, probe):
    files = simple("{push: {branches: [main]}}", "main") | simple("{push: {tags: ['v*']}}", "tag")
    files |= simple("{push: {paths: ['docs/**', '!**.png']}}", "docs") | simple("release", "never")
    team.push("main", files)
    team.work.git("branch", "topic")
    team.push("topic", {"docs/a.png": "a"})
    team.push("topic", {"docs/a.md": "a"}, "Write [skip ci]")
    commit = team.push("topic", {"docs/b.md": "b"})
    for number in range(4):
        team.work.git("tag", f"v0.{number}")
    team.work.git("push", "origin", "--tags")
    team.work.git("tag", "--annotate", "--message", "One", "v1")
    team.work.git("push", "origin", "v1", ":topic")
    team.push("main", {".myelin/workflows/own.yaml": simple()[".github/workflows/ci.yml"]})
    assert started(probe, 5) == [
        ("main.yml", "main"),
        ("docs.yml", "topic"),
        ("docs.yml", "v1"),
        ("tag.yml", "v1"),
        ("own.yaml", "main"),
    ]
    assert [run["commit"] for run in probe.runs(workflow="tag")] == [commit]


def test_events_that_come_again_after_a_crash_start_nothing_more(org, team, probe):
    team.push("main", simple() | simple(name="second"))
    probe.await_runs(2)

    async def deliver_again(core):
        session = await core.operate(org.id)
        for record in await log.read_log(core.stores.database, org.id, 0):
            if record.name == "git.ref.updated":
                await TRIGGERS.react(Reaction(TRIGGERS.name, session, record))

    org.server.with_core(deliver_again)
    assert len(probe.runs()) == 2


def test_a_red_check_blocks_a_merge_and_the_queue_waits_for_its_own_run(team, probe):
    team.push("main", simple("{push: {branches: [topic]}, pull_request: , merge_group: }"))
    team.rule(checks=["test"], merge_queue=True)
    pull = team.propose("topic")
    of_push, of_pull = probe.claim(), probe.claim()
    github = of_pull.contexts["github"]
    assert (github["base_ref"], github["head_ref"]) == ("main", "topic")
    assert github["event"]["pull_request"]["title"] == "Title of topic"
    assert probe.view(2)["source_ref"] == "refs/heads/main"
    of_pull.finish("failed")
    of_push.finish()
    assert pull.blockers() == ["check_failed"]
    assert pull.view()["checks"][0]["target_url"] == probe.view(2)["web_url"]

    team.author.post("/runs/app:2/rerun")
    probe.claim().finish()
    pull.merge()
    queued = probe.claim()
    assert queued.contexts["github"]["sha"] == team.refs()["refs/pull/1/queue"]
    assert pull.view()["state"] == "open"
    queued.finish()
    assert pull.wait_until_merged()["merge_commit"] == queued.contexts["github"]["sha"]


def test_a_run_that_skips_a_job_does_not_turn_its_red_check_green(team, probe):
    files = workflow("""
        on: {pull_request: {types: [opened, edited]}}
        jobs:
          test:
            if: "!startsWith(github.event.pull_request.title, 'Skip')"
            runs-on: probe
            steps: [run: make]
    """)
    team.push("main", files)
    pull = team.propose("topic")
    probe.claim().finish("failed")
    team.author.call("PATCH", pull.path, title="Skip it")
    probe.await_runs(2)
    assert probe.jobs(2) == {"test": "skipped"}
    assert probe.checks(pull.view()["head_commit"]) == {"test": "failure"}
    team.author.call("PATCH", pull.path, title="Try again")
    probe.claim().finish()
    assert probe.checks(pull.view()["head_commit"]) == {"test": "success"}


def test_a_workflow_is_started_by_hand_with_typed_inputs(org, team, probe):
    files = workflow("""
        name: Deploy
        run-name: To ${{ inputs.place }}
        on:
          workflow_dispatch:
            inputs:
              place: {type: choice, options: [staging, live]}
              dry: {type: boolean, default: true}
              count: {type: number, required: true}
        jobs:
          deploy: {runs-on: probe, if: '!inputs.dry', steps: [run: deploy]}
    """)
    team.push("main", files)

    def refusal(person=team.author, **inputs):
        response = person.request("POST", "/repos/app/runs", workflow="deploy", inputs=inputs)
        return response.json()["error"]["message"]

    assert refusal() == "The input count is required"
    assert refusal(count=1, place="moon") == "The input place must be one of staging, live"
    assert "writer role" in refusal(org.add("reader", "reader"), count=1)
    fields = ("-f", "count=2", "-f", "dry=False")
    run = team.author.myelin("ci", "run", "ci.yml", "--repo", "app", *fields).stdout.strip()
    assert probe.claim().contexts["inputs"] == {"place": "staging", "dry": False, "count": 2}
    assert team.author.get(f"/runs/{run}")["title"] == "To staging"


def test_a_schedule_fires_from_the_default_branch_until_it_is_removed(org, team, probe):
    repo = team.admin.get("/repos/app")["id"]
    name = f"{schedule_timer.kind}/{repo}"

    async def pending(core):
        return await (await core.operate(org.id)).snapshot.load(TIMER, name)

    async def fire(core, timer):
        await core.execute(await core.operate(org.id), FIRE_TIMER, DueTimer(name, timer.position))

    team.push("main", simple("{schedule: [{cron: '30 4 1 JAN *', timezone: Asia/Tokyo}]}"))
    eventually(lambda: org.server.with_core(pending))
    timer = org.server.with_core(pending)
    assert f"{timer.at:%m-%d %H:%M}" == "12-31 19:30"
    org.server.with_core(fire, timer)
    assert probe.claim().contexts["github"]["event"]["schedule"] == "30 4 1 JAN *"
    assert org.server.with_core(pending).at.year == timer.at.year + 1
    team.push("main", simple("workflow_dispatch"))
    eventually(lambda: org.server.with_core(pending) is None)
    team.push("main", simple("{schedule: [cron: '30 4 1 1 *']}"))
    eventually(lambda: org.server.with_core(pending))
    team.work.git("rm", "-r", ".github")
    team.push("main", {"last.txt": "no workflows"})
    eventually(lambda: org.server.with_core(pending) is None)


def test_a_small_pack_tells_what_a_commit_has_at_its_top(work):
    def packed():
        command = ["git", "pack-objects", "--all", "--stdout", "--delta-base-offset"]
        return subprocess.check_output(command, cwd=work.path, input=b"")

    first = work.commit({"a.txt": "line\n" * 900})
    second = work.commit({"a.txt": "line\n" * 901} | simple())
    assert names_at_top(packed(), first) == {b"README.md", b"a.txt"}
    assert names_at_top(packed(), second) == {b"README.md", b"a.txt", b".github"}
    assert names_at_top(packed(), "0" * 40) is None
    # Each is small, and all but one are tiny deltas.
    work.commit({f"{number}.txt": "x" * 300_000 + str(number) for number in range(9)})
    assert names_at_top(packed(), first) is None
