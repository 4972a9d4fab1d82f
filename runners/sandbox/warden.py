"""The process around one sandbox: it lays out the files, starts the back end and watches limits.

It is the first process of a PID namespace, so the kernel ends all the rest when it ends. It ends
when its standard input closes, which the death of its owner also does. Its last word, on standard
output, names the limit that was passed. It imports little, since every start waits for it.
"""

import ctypes
import json
import os
import resource
import select
import sys
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

from runners.sandbox import usage

# Where the warden, in its own view of the files, gathers what the back end is given.
STAGE = "/tmp"
NICENESS = 10

_TICK_SECONDS = 0.1
_MEASURE_SECONDS = 1
_WALK_SECONDS = 5
_NEW_USER, _NEW_MOUNT, _NEW_PID, _NEW_IPC, _NEW_NET = 1 << 28, 1 << 17, 1 << 29, 1 << 27, 1 << 30
_BIND, _RECURSIVE, _PRIVATE, _INERT = 1 << 12, 1 << 14, 1 << 18, 0b1110
_KEYCTL, _JOIN_SESSION_KEYRING = {"x86_64": 250, "aarch64": 219}, 1

_libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int, what: str) -> None:
    if result:
        raise OSError(f"could not {what}: {os.strerror(ctypes.get_errno())}")


def _mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    names = map(os.fsencode, (source, target, kind))
    _check(_libc.mount(*names, ctypes.c_ulong(flags), options.encode()), f"mount {target}")


def _write(path: str, text: str) -> None:
    with open(path, "w") as file:
        file.write(text)


def _enter_namespaces() -> None:
    user, group = os.geteuid(), os.getegid()
    kinds = _NEW_MOUNT | _NEW_PID | _NEW_IPC | _NEW_NET | (_NEW_USER if user else 0)
    _check(_libc.unshare(kinds), "make namespaces")
    if user:
        _write("/proc/self/setgroups", "deny")
        _write("/proc/self/uid_map", f"{user} {user} 1")
        _write("/proc/self/gid_map", f"{group} {group} 1")
    _mount("none", "/", "", _RECURSIVE | _PRIVATE)


def _lay_out(plan: SimpleNamespace) -> None:
    # Opened first, since the stage may cover them.
    sources = {target: os.open(source, os.O_PATH) for target, source in plan.binds.items()}
    os.umask(0o022)
    _mount("tmpfs", STAGE, "tmpfs", 0, "mode=1777,size=16m")
    for directory in plan.directories:
        os.makedirs(directory)
    for target, descriptor in sources.items():
        source = f"/proc/self/fd/{descriptor}"
        os.makedirs(target if os.path.isdir(source) else os.path.dirname(target), exist_ok=True)
        if not os.path.exists(target):
            _write(target, "")
        _mount(source, target, "", _BIND | _RECURSIVE)
        os.close(descriptor)
    for target in plan.masks:
        _mount("tmpfs", target, "tmpfs", 0, "mode=555,size=4k")
    for path, target in plan.links.items():
        os.symlink(target, path)
    for path, text in plan.files.items():
        os.makedirs(os.path.dirname(path), exist_ok=True)
        _write(path, text)
    _mount("proc", "/proc", "proc", _INERT)


def _become_back_end(plan: SimpleNamespace) -> None:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.chdir("/")
    os.nice(NICENESS)
    # If the machine runs out of memory, the kernel is to pick these first.
    _write("/proc/self/oom_score_adj", "1000")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The keys of the owner's login, such as Kerberos tickets, are left behind.
    if keyctl := _KEYCTL.get(os.uname().machine):
        _libc.syscall(keyctl, _JOIN_SESSION_KEYRING, None)
    if plan.user is not None:
        os.setgroups([])
        os.setgid(plan.user)
        os.setuid(plan.user)
    os.execve(plan.command[0], plan.command, {})


def _end(word: str) -> None:
    with suppress(OSError):
        os.write(1, word.encode())
    os._exit(0)


def _watch_disk(directories: list[int], limit: int) -> None:
    """Walks the files now and then, and at once when the disk has lost enough to pass the limit."""
    used, free, due = 0, usage.free_bytes(directories), time.monotonic() + 1
    while True:
        time.sleep(_TICK_SECONDS / 2)
        now, free_now = time.monotonic(), usage.free_bytes(directories)
        if now < due and used + free - free_now <= limit:
            continue
        try:
            used, free = usage.disk_bytes(directories), free_now
        except usage.TooDeep:
            _end("depth")
        if used > limit:
            _end("disk")
        due = now + max(_WALK_SECONDS, 20 * (time.monotonic() - now))


def _watch(plan: SimpleNamespace, back_end: int) -> str:
    """Measures memory now and then, and at once when the machine has lost enough to matter."""
    deadline = time.monotonic() + plan.seconds
    ended = os.pidfd_open(back_end)
    pause, used, available, due = _TICK_SECONDS, 0, 0, 0.0
    while not (ready := select.select([0, ended], [], [], pause)[0]):
        began = time.thread_time()
        if time.monotonic() > deadline:
            return "time"
        if len(usage.processes()) > plan.host_processes:
            return "processes"
        now, available_now = time.monotonic(), usage.available_memory()
        # Twice, since the kernel's own figure lags and others may be freeing memory.
        if now >= due or used + 2 * (available - available_now) > plan.memory:
            used, available = usage.memory_bytes(plan.memory), available_now
            due = now + _MEASURE_SECONDS
        if used > plan.memory:
            return "memory"
        pause = min(max(_TICK_SECONDS, 10 * (time.thread_time() - began)), 1)
    if ended not in ready:
        return "closed"
    return str(os.waitstatus_to_exitcode(os.waitpid(back_end, 0)[1]))


def main() -> None:
    # uvloop passes on what its process inherited, such as the Edge's listening sockets.
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    # A limit that is no longer watched is no limit.
    threading.excepthook = lambda _: _end("unwatched")
    plan = SimpleNamespace(**json.loads(sys.stdin.readline()))
    _enter_namespaces()
    if first := os.fork():
        os.waitpid(first, 0)
        os._exit(0)
    measured = [os.open(path, os.O_RDONLY) for path in plan.measured]
    _lay_out(plan)
    if not (back_end := os.fork()):
        _become_back_end(plan)
    threading.Thread(target=_watch_disk, args=(measured, plan.disk), daemon=True).start()
    _end(_watch(plan, back_end))


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(str(error))
