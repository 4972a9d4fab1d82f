"""Processes that a test starts and ends by itself, with no supervisor."""

import os
import secrets
import signal
import subprocess
from contextlib import contextmanager, suppress

import psutil

from deploy.embedded import postgres
from deploy.embedded.services import free_port
from deploy.supervisor import die_with_parent
from tests.support.programs import core_programs
from tests.support.server import eventually


class Member:
    """One process. It dies with the thread that started it."""

    def __init__(self, directory, command, environment, stop_signal=signal.SIGTERM, **options):
        self.directory, self.log = directory, directory / "output.log"
        self.command, self.environment = command, environment
        self._stop_signal, self._options = stop_signal, options
        self.process = None
        directory.mkdir(parents=True, exist_ok=True)

    @property
    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def start(self):
        with self.log.open("ab") as log:
            self.process = psutil.Popen(
                self.command,
                env=self.environment,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # As under `myelin up`, so that Ctrl-C lets them be stopped in order.
                start_new_session=True,
                preexec_fn=lambda: die_with_parent(signal.SIGKILL),
                **self._options,
            )

    def kill(self):
        """With its children, as when its machine loses power."""
        for process in (self.process, *self.process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def stop(self):
        """Gives the exit code."""
        if self.is_running:
            self.process.resume()
            self.process.send_signal(self._stop_signal)
        return self.process and self.process.wait(60)


@contextmanager
def running_postgres(directory):
    """With the embedded one's settings, but over TCP. Gives it, its port and its password."""
    home, port, password = directory / "cluster", free_port(), secrets.token_hex()
    directory.mkdir()
    postgres._initialise(core_programs(), home, password)
    user = postgres.UNPRIVILEGED_ID if os.geteuid() == 0 else None
    if user:
        postgres._give_away(home, user)
    descriptor = os.open(home, os.O_DIRECTORY)
    settings = postgres._SERVER_SETTINGS | {
        "listen_addresses": "127.0.0.1",
        "port": port,
        "unix_socket_directories": "",
        "max_connections": 150,
    }
    command = [core_programs() / "postgres", "-D", f"/proc/self/fd/{descriptor}"]
    command += [f"--{name}={value}" for name, value in settings.items()]
    as_user = {"user": user, "group": user, "pass_fds": [descriptor]}
    member = Member(directory, command, {}, stop_signal=signal.SIGINT, **as_user)
    member.start()
    try:
        eventually(lambda: postgres._accepts(f"postgresql://postgres:{password}@127.0.0.1:{port}"))
        yield member, port, password
    finally:
        member.stop()
        os.close(descriptor)
