"""Each program here ends by itself, at a small size, should its limit fail."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from runners.sandbox.layout import python_command
from runners.sandbox.limits import Limits
from runners.sandbox.scratch import sweep
from tests.support.sandboxes import is_alive
from tests.support.server import eventually

SMALL = Limits(memory_mb=200, processes=20, disk_mb=30, seconds=30)
PYTHON = " ".join(python_command("")[:-1])

MEMORY = "Stopped at the memory limit of 200 MB"
PROCESSES = "Stopped at the limit of 20 processes and threads"
DISK = "Stopped at the disk limit of 30 MB"


def python(*lines, then_sleep=20):
    code = "\n".join(["import os, time", *lines, f"time.sleep({then_sleep})"])
    return f"{PYTHON} -c '{code}'"


USUAL = [
    (SMALL, python('held = b"x" * (300 << 20)'), MEMORY),
    (SMALL, "for _ in {1..200}; do sleep 20 & done; wait", PROCESSES),
    (SMALL, "mkdir d; exec > d/big; chmod 0 d; head -c 50M /dev/zero; sleep 20", DISK),
]
UNUSUAL = [
    (
        replace(SMALL, disk_mb=300),
        python('m = os.memfd_create("m")', "for _ in range(300): os.write(m, bytes(2**20))"),
        MEMORY,
    ),
    (SMALL, "exec 3> /tmp/gone; rm /tmp/gone; head -c 50M /dev/zero >&3; sleep 20", DISK),
    (replace(SMALL, seconds=1), "sleep 20", "Stopped at the time limit of 1 second"),
    # What forks share is counted once.
    (
        SMALL,
        python('held = b"x" * (60 << 20)', "os.fork(); os.fork()", then_sleep=0.4),
        "finished with 0",
    ),
]


def own(sandboxes, cases, *prefix):
    owner = subprocess.Popen(
        [*prefix, sys.executable, Path(__file__).with_name("owner.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    with owner.stdin:
        pickle.dump((sandboxes, [case[:2] for case in cases]), owner.stdin)
    return owner


def expect(sandboxes, cases, *prefix):
    with own(sandboxes, cases, *prefix) as owner:
        assert owner.stdout.read().decode().splitlines() == [case[2] for case in cases]
    assert list(sandboxes.directory.iterdir()) == []


def test_each_limit_ends_the_sandbox_with_its_reason(sandboxes):
    expect(sandboxes, USUAL + UNUSUAL)


@pytest.mark.skipif(os.geteuid() != 0, reason="the test above has run as an ordinary user")
def test_the_limits_hold_for_an_ordinary_user(sandboxes):
    expect(sandboxes, USUAL, "unshare", "--map-user=1234", "--map-group=1234")


def test_nothing_outlives_a_killed_owner(sandboxes):
    with own(sandboxes, [(SMALL, "setsid sleep 25 & touch started; sleep 25")]) as owner:
        eventually(lambda: list(sandboxes.directory.glob("*/workspace/started")))
        sweep(sandboxes.directory)
        descendants = psutil.Process(owner.pid).children(recursive=True)
        owner.kill()
    eventually(lambda: not any(map(is_alive, descendants)), seconds=10)
    assert list(sandboxes.directory.glob("*/workspace/started"))
    sweep(sandboxes.directory)
    assert list(sandboxes.directory.iterdir()) == []
