"""A person's shell, in which command lines are run as they would be typed."""

import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.git import git_environment
from tests.support.server import clean_environment

_FORKS = str(Path(__file__).with_name("forks.py"))


@pytest.fixture(scope="session")
def programs():
    """A directory with a `myelin` that starts quickly."""
    # Not under pytest's own, which may be too long for a socket's path.
    with tempfile.TemporaryDirectory() as directory:
        address, program = f"{directory}/socket", Path(directory, "myelin")
        stand_in = shlex.join([sys.executable, "-SI", _FORKS, address])
        program.write_text(f'#!/bin/sh\nexec {stand_in} "$@"\n')
        program.chmod(0o755)
        serve = [sys.executable, "-P", _FORKS, "serve", address]
        with subprocess.Popen(serve, env=clean_environment(), stdout=subprocess.PIPE) as forks:
            assert forks.stdout.readline() == b"ready\n"
            yield directory
            forks.kill()


@pytest.fixture
def shell(admin, programs, tmp_path):
    """Signed in as the owner, in an empty directory."""
    return Shell(admin.server, programs, tmp_path).sign_in(admin)


def end(started):
    """With all that its line has started."""
    if started.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(started.pid, signal.SIGKILL)


class Shell:
    """Variables and the directory carry over from one line to the next."""

    def __init__(self, server, programs, home):
        self._saved = home / "variables"
        (home / "here").mkdir()
        self.environment = clean_environment(**git_environment()) | {
            "PATH": f"{programs}:{git_environment()['PATH']}",
            "PWD": str(home / "here"),
            "XDG_CONFIG_HOME": str(home / "config"),
            "GIT_CONFIG_GLOBAL": str(home / "gitconfig"),
            "TMPDIR": str(home),
            "MYELIN_DATA": str(server.data),
            "MYELIN_SKILLS_DIR": str(home / "skills"),
            "no_proxy": "*",
        }

    @property
    def directory(self):
        return Path(self.environment["PWD"])

    def sign_in(self, person):
        self.environment |= {"MYELIN_EDGE": person.server.url, "MYELIN_TOKEN": person.token}
        return self

    def sign_out(self):
        del self.environment["MYELIN_EDGE"], self.environment["MYELIN_TOKEN"]

    def write(self, name, text):
        (self.directory / name).write_text(text)

    @contextmanager
    def started(self, line):
        """For a command that waits for something, or never ends."""
        # `set -e` alone would overlook a failure before `&&`.
        script = f"set -ae -o pipefail\n{line}\n(exit $?)\nenv -0 > {shlex.quote(str(self._saved))}"
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(
            ["bash", "--norc", "-c", script],
            cwd=self.directory,
            env=self.environment,
            text=True,
            start_new_session=True,
            **pipes,
        ) as process:
            try:
                yield process
            finally:
                end(process)

    def attempt(self, line, stdin=""):
        with self.started(line) as process:
            output, errors = process.communicate(stdin, timeout=90)
        if process.returncode == 0:
            variables = self._saved.read_text().split("\0")[:-1]
            self.environment = dict(variable.split("=", 1) for variable in variables)
        return subprocess.CompletedProcess(line, process.returncode, output, errors)

    def run(self, line, stdin=""):
        done = self.attempt(line, stdin)
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        return done.stdout

    def json(self, line):
        return json.loads(self.run(f"{line} --json"))

    def refusal(self, line, code=1):
        done = self.attempt(line)
        assert done.returncode == code, f"{line}\n{done.stdout}{done.stderr}"
        return done.stderr
