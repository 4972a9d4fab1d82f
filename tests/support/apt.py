"""Programs that tests take from Debian."""

import fcntl
import os
import shutil
import subprocess
from contextlib import contextmanager


@contextmanager
def installing_alone():
    """Every worker comes here, and only one may install."""
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def install_from_apt(package):
    """False without apt, or without root."""
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        return False
    subprocess.run(["apt-get", "-qq", "update"], check=True)
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(["apt-get", "-qqy", "install", package], check=True, env=environment)
    return True
