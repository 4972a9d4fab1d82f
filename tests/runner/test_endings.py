"""Jobs that are cancelled, pass a limit, or lose their runner or Edge. Each is itself bounded."""

import subprocess
from contextlib import contextmanager

import psutil
import pytest

from tests.support.jobs import job
from tests.support.sandboxes import is_alive
from tests.support.server import MYELIN, clean_environment, eventually


def all_end(processes):
    assert processes
    return eventually(lambda: not any(map(is_alive, processes)), seconds=15)


@contextmanager
def remote_runner(repository, data):
    token = repository.person.post("/runners", name="far", label=["far"])["token"]
    settings = {"MYELIN_RUNNER_SANDBOX": "bubblewrap", "MYELIN_RUNNER_LEASE_SECONDS": "3"}
    with subprocess.Popen(
        [MYELIN, "runner", "start", "--edge", repository.person.server.url, "--data", data],
        env=clean_environment(MYELIN_RUNNER_TOKEN=token, **settings),
    ) as runner:
        try:
            yield runner
        finally:
            runner.kill()


@pytest.mark.slow
def test_jobs_are_stopped_at_their_limits(repository):
    cases = {
        "forks": ("for _ in {1..200}; do sleep 30 & done; wait", "limit of 40 processes"),
        "allocates": (
            "dd if=/dev/zero bs=600M count=1 | sleep 30",
            "memory limit of 400 MB",
        ),
        "fills": ("head -c 100M /dev/zero > big; sleep 30", "disk limit of 50 MB"),
        "prints": ("yes $(seq 300) | head -c 100M; sleep 30", "log limit of 67,108,864 bytes"),
    }
    run = repository.push("".join(job(script, name=name) for name, (script, _) in cases.items()))
    jobs = run.ended()
    for name, (_, reason) in cases.items():
        assert jobs[name]["status"] == "failed"
        assert reason in jobs[name]["reason"]
    assert "log limit" in run.log("prints", offset=(64 << 20) - 2000)


@pytest.mark.slow
def test_a_cancelled_job_runs_only_the_steps_that_ask_to(repository, ci_server):
    run = repository.push(
        job("trap 'echo interrupted; exit 1' INT; echo started; sleep 50")
        + "    - run: echo never\n    - {if: always(), run: echo tidied}\n"
    )
    run.has_printed("test", "started")
    processes = ci_server.child("ci").children(recursive=True)
    repository.person.post(f"{run.path}/cancel")
    ended = run.ended()["test"]
    assert ended["status"] == "cancelled"
    assert [step["status"] for step in ended["steps"][1:]] == ["cancelled", "skipped", "succeeded"]
    assert {"interrupted", "tidied"} <= set(run.log("test").splitlines())
    assert all_end(processes)


@pytest.mark.slow
def test_a_job_rides_out_the_death_of_the_edge(repository, ci_server):
    run = repository.push(job("for n in {1..30}; do echo line $n; sleep 0.05; done"))
    run.has_printed("test", "line 1")
    edge = ci_server.child("edge")
    edge.kill()
    all_end([edge])
    # This connection was to the Edge that died.
    repository.person = run.person = run.person.holding(run.person.token)
    run.succeeded()
    printed = [line for line in run.log("test").splitlines() if line.startswith("line ")]
    assert printed == [f"line {number}" for number in range(1, 31)]
    assert len(repository.runs()) == 1


@pytest.mark.slow
def test_a_killed_runner_leaves_one_failure_and_no_process(repository, tmp_path):
    with remote_runner(repository, tmp_path / "far") as runner:
        run = repository.push(job("setsid sleep 50 & echo started; sleep 50", "far"))
        run.has_printed("test", "started")
        processes = psutil.Process(runner.pid).children(recursive=True)
    assert all_end(processes)
    ended = run.ended()["test"]
    assert (ended["status"], ended["sandbox"]) == ("failed", "bubblewrap")
    assert len(repository.runs()) == 1

    assert list((tmp_path / "far" / "sandboxes").iterdir())
    checked = repository.person.server.myelin("runner", "check", "--data", tmp_path / "far")
    assert checked.stdout.startswith("Jobs run in gvisor")
    assert not list((tmp_path / "far" / "sandboxes").iterdir())


def test_a_runner_that_is_removed_kills_its_job(repository, tmp_path):
    with remote_runner(repository, tmp_path / "far") as runner:
        run = repository.push(job("echo started; sleep 50", "far"))
        run.has_printed("test", "started")
        processes = psutil.Process(runner.pid).children(recursive=True)
        repository.person.call("DELETE", "/runners/far")
        assert all_end(processes)
        assert runner.wait(60) == 3
