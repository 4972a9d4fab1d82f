"""Both real back ends."""

import shutil

import psutil
import pytest

from runners.egress import Guard
from runners.sandbox.sandboxes import Sandboxes
from tests.support.apt import install_from_apt, installing_alone
from tests.support.programs import conda_programs
from tests.support.server import run_async


def require_gvisor():
    with installing_alone():
        if not (shutil.which("runsc") or install_from_apt("runsc")):
            pytest.skip("gVisor's runsc is not on PATH, and only root can install it from apt")


def working_sandboxes(directory, back_end):
    if back_end == "gvisor":
        require_gvisor()
    return run_async(Sandboxes(directory, Guard("")).working(conda_programs, back_end))


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
