"""Runs `myelin up` as a user would, for the tests and the benchmarks."""

import asyncio
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import psycopg

from commands.core import Core
from deploy import installation
from deploy.embedded.services import free_port
from store.settings import read_settings
from store.stores import open_stores

ROOT = Path(__file__).parents[2]
MYELIN = str(Path(sys.executable).with_name("myelin"))


def clean_environment(**extra):
    """The caller's own Myelin settings must not leak into a test."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("MYELIN_") or name == "MYELIN_CACHE"
    }
    # Nor may a test reach their profiles, their git settings or their credential store. Nothing
    # can be written under these paths, so a test that saves a profile must name its own.
    private = {
        "XDG_CONFIG_HOME": os.devnull,
        "GIT_CONFIG_GLOBAL": os.devnull,
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        "BROWSER": "true",
    }
    return kept | private | extra


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


def run_async(coroutine):
    """On a thread of its own, because Playwright keeps an event loop on the main one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


class Server:
    def __init__(self, data, **environment):
        self.data = Path(data)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        # Only the tests of the CI runner want one. Others play its part, or have no job.
        environment.setdefault("MYELIN_RUNNER_JOBS", "0")
        # Tests play the proxy, to come from addresses of their choice.
        environment.setdefault("MYELIN_TRUSTED_PROXIES", "127.0.0.1")
        self.environment = clean_environment(MYELIN_DATA=str(data), **environment)
        self.process = None
        self._output = self.data.with_name(f"{self.data.name}.out")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def output(self):
        return self._output.read_text()

    @property
    def sign_in_link(self):
        return re.search(r"http\S+/sign-in/\S+", self.output)[0]

    @property
    def settings(self):
        return read_settings(installation.announced(self.data))

    @property
    def edge_log(self):
        return (self.data / "logs" / "edge.log").read_text()

    @property
    def edge_directories(self):
        """The data directory of each Edge."""
        return [self.data]

    @property
    def workspace_directories(self):
        return [directory / "workspaces" for directory in self.edge_directories]

    def drop_git_copies(self, org):
        copies = [directory / "cache" / "git" / org.id for directory in self.edge_directories]
        assert any(path.exists() for path in copies)
        for path in filter(Path.exists, copies):
            shutil.rmtree(path)

    def start(self):
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                [MYELIN, "up", "--port", str(self.port)],
                env=self.environment,
                stdout=output,
                stderr=output,
            )
        # The first start on a machine also installs the services.
        eventually(lambda: "Ctrl-C" in self.output or self.process.poll() is not None, seconds=280)
        assert self.process.poll() is None, self.output
        return self

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def is_whole(self):
        with suppress(httpx.TransportError):
            parts = httpx.get(f"{self.url}/readyz", verify=False, trust_env=False).json()["parts"]
            return set(parts.values()) == {"up"}
        return False

    def processes(self):
        supervisor = psutil.Process(self.process.pid)
        return [supervisor, *supervisor.children(recursive=True)]

    def child(self, name):
        """`postgres`, `nats`, `valkey`, `edge`, `projector` or `runner`; None while it is dead."""
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                if child.name().startswith(name) or f"deploy.processes.{name}" in child.cmdline():
                    return child if child.status() != psutil.STATUS_ZOMBIE else None
        return None

    def kill_everything(self):
        """Freezes all first, so that no process sees another die and tidies up."""
        doomed = self.processes()
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for process in doomed:
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(number)
        self.process.wait()

    def myelin(self, *arguments, stdin="", **environment):
        return subprocess.run(
            [MYELIN, *arguments],
            env=self.environment | environment,
            input=stdin,
            capture_output=True,
            text=True,
        )

    def with_core(self, task, *arguments):
        """Runs `await task(core, *arguments)` here, as a second process of the installation."""

        async def run():
            async with open_stores(self.settings, "test-git") as stores:
                return await task(Core(stores), *arguments)

        return run_async(run())

    def sql(self, statement, parameters=None):
        """As the application's own role."""
        with psycopg.connect(self.settings.database_url, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None
