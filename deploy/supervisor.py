"""Starts child processes, restarts any that dies, and stops them in reverse order."""

import ctypes
import fcntl
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NoReturn

from store.settings import SetupError

STOP_SECONDS = 20
START_SECONDS = 300
STABLE_AFTER_SECONDS = 10
LOOK_SECONDS = 5
MAX_LOG_BYTES = 64 << 20
_PR_SET_PDEATHSIG = 1

_libc = ctypes.CDLL(None)


@dataclass
class Child:
    name: str
    command: Sequence[str | Path]
    environment: Mapping[str, str] = field(default_factory=dict)
    descriptors: Sequence[int] = ()
    user: int | None = None
    stop_signal: signal.Signals = signal.SIGTERM
    # What it is sent if the supervisor is killed.
    orphan_signal: signal.Signals = signal.SIGKILL
    # Runs before each start, once nothing of its last life remains.
    before_start: Callable[[], None] = lambda: None


@dataclass
class _Life:
    child: Child
    process: "subprocess.Popen[bytes]"
    started: float = field(default_factory=time.monotonic)
    quick_deaths: int = 0
    restart_at: float | None = None


class Supervisor:
    def __init__(self, data: Path) -> None:
        self._run, self._logs = data / "run", data / "logs"
        self._logs.mkdir(exist_ok=True)
        self._lives: dict[str, _Life] = {}

    def __enter__(self) -> "Supervisor":
        return self

    def __exit__(self, *_: object) -> None:
        for life in reversed(self._lives.values()):
            life.process.send_signal(life.child.stop_signal)
            try:
                life.process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                _kill_group(life.process)
                life.process.wait()

    def start(self, child: Child) -> None:
        self._lives[child.name] = _Life(child, self._spawn(child))

    def wait_until(self, is_ready: Callable[[], bool], what: str) -> None:
        """While starting up, a child's death is a fault to report rather than to outlast."""
        deadline = time.monotonic() + START_SECONDS
        while not is_ready():
            for name, life in self._lives.items():
                if life.process.poll() is not None:
                    raise SetupError(f"{name} did not start: {self._last_words(name)}")
            if time.monotonic() > deadline:
                raise SetupError(f"{what} did not become ready; see {self._logs}")
            time.sleep(0.03)

    def tend_forever(self) -> NoReturn:
        # The one queue that a signal's handler may put into.
        deaths: SimpleQueue[None] = SimpleQueue()
        signal.signal(signal.SIGCHLD, lambda *_: deaths.put(None))
        while True:
            self._tend()
            restarts = [life.restart_at for life in self._lives.values() if life.restart_at]
            pause = min([LOOK_SECONDS, *(moment - time.monotonic() for moment in restarts)])
            with suppress(Empty):
                deaths.get(timeout=max(pause, 0))

    def _tend(self) -> None:
        now = time.monotonic()
        for name, life in self._lives.items():
            self._rotate_log(name)
            if life.process.poll() is None:
                continue
            if life.restart_at is None:
                _kill_group(life.process)
                was_stable = now - life.started > STABLE_AFTER_SECONDS
                life.quick_deaths = 0 if was_stable else min(life.quick_deaths + 1, 7)
                life.restart_at = now + 0.05 * 2**life.quick_deaths
                _say(f"{name} ended and is being restarted; see {self._log(name)}")
            if now >= life.restart_at:
                try:
                    process = self._spawn(life.child)
                except (SetupError, OSError) as error:
                    _say(f"{name} could not be restarted yet: {error}")
                    life.restart_at = time.monotonic() + STABLE_AFTER_SECONDS
                else:
                    self._lives[name] = _Life(life.child, process, quick_deaths=life.quick_deaths)

    def _spawn(self, child: Child) -> "subprocess.Popen[bytes]":
        # A child and its forks inherit this lock, so holding it proves that the last are gone.
        with (
            (self._run / f"{child.name}.lock").open("w") as lock,
            self._log(child.name).open("ab") as log,
        ):
            _await_lock(lock.fileno(), child.name)
            child.before_start()
            return subprocess.Popen(
                child.command,
                cwd="/",
                env=child.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno(), *child.descriptors],
                # Ctrl-C then reaches the supervisor alone, which stops things in order.
                start_new_session=True,
                user=child.user,
                group=child.user,
                extra_groups=None if child.user is None else [],
                preexec_fn=lambda: die_with_parent(child.orphan_signal),
            )

    def _log(self, name: str) -> Path:
        return self._logs / f"{name}.log"

    def _last_words(self, name: str) -> str:
        lines = self._log(name).read_bytes()[-2000:].decode(errors="replace").strip().splitlines()
        return f"{lines[-1] if lines else 'it said nothing'} (see {self._log(name)})"

    def _rotate_log(self, name: str) -> None:
        log = self._log(name)
        # A full disk or a deleted log is no reason to stop supervising.
        with suppress(OSError):
            if log.stat().st_size > MAX_LOG_BYTES:
                shutil.copyfile(log, log.with_suffix(".log.1"))
                os.truncate(log, 0)


def die_with_parent(by: signal.Signals) -> None:
    _libc.prctl(_PR_SET_PDEATHSIG, int(by))


def _await_lock(descriptor: int, name: str) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(0.02)
    raise SetupError(f"An earlier {name} process of this installation is still running")


def _kill_group(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def _say(message: str) -> None:
    # The terminal or pipe may be gone, and the children need tending all the same.
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)
