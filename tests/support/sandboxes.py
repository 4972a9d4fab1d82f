"""Both real back ends."""

import fcntl
import os
import shutil
import subprocess

import psutil
import pytest

from runners.egress import Guard
from runners.sandbox.sandboxes import Sandboxes
from tests.support.programs import conda_programs
from tests.support.server import run_async


def require_gvisor():
    # Every worker comes here, and only one may use apt. The browser shares this lock.
    with open(os.path.join(os.path.dirname(__file__), "browser.py")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if shutil.which("runsc"):
            return
        if os.geteuid() != 0 or not shutil.which("apt-get"):
            pytest.skip("gVisor's runsc is not on PATH, and only root can install it from apt")
        subprocess.run(["apt-get", "-qq", "update"], check=True)
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "-qqy", "install", "runsc"], check=True, env=environment)


def working_sandboxes(directory, back_end):
    if back_end == "gvisor":
        require_gvisor()
    return run_async(Sandboxes(directory, Guard("")).working(conda_programs, back_end))


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
