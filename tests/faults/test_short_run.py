"""A short run of the fault harness, and proof that it can fail."""

import re
import subprocess
import sys

import pytest

from tests.support.server import ROOT, clean_environment

OWN_MOUNTS = ["unshare", "--mount"]

pytestmark = pytest.mark.skipif(
    subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode != 0,
    reason="the harness needs root, to mount a file system that it can fill",
)


def harness(scratch, *options):
    return subprocess.run(
        [*OWN_MOUNTS, sys.executable, "-m", "tests.faults", "--longest=0.6", *options],
        cwd=ROOT,
        env=clean_environment(TMPDIR=str(scratch)),
        capture_output=True,
        text=True,
    )


def test_every_promise_holds_through_a_few_faults(tmp_path):
    kinds = ["kill edge", "kill postgres", "pause projector", "drop JetStream's store"]
    kinds += ["lose answers", "fill the disk"]
    done = harness(tmp_path, "--faults=6", *(f"--only={kind}" for kind in kinds))
    assert done.returncode == 0, done.stdout + done.stderr
    assert "6 faults" in done.stdout


@pytest.mark.slow
def test_every_promise_holds_through_one_fault_of_each_kind(tmp_path):
    done = harness(tmp_path, "--faults=20", "--overlap=0.5")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "20 faults" in done.stdout


@pytest.mark.slow
def test_a_planted_bug_is_found(tmp_path):
    done = harness(tmp_path, "--faults=5", "--only=lose answers", "--plant=forget_receipts")
    assert done.returncode == 1
    assert re.search(r"doubled: \d+ messages", done.stdout), done.stdout + done.stderr
