"""The first process inside a sandbox. It starts commands, moves files and forwards ports.

It runs alone, on the standard library, with no more rights than the commands have. So the host
trusts nothing that it says, and a path that it opens can lead nowhere outside the sandbox.

It keeps one idle connection to the host, on which the next request arrives.
"""

import ctypes
import fcntl
import json
import os
import resource
import select
import signal
import socket
import stat
import struct
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from io import BufferedReader

SOCKETS = "/.myelin/sockets"
USER_ID = 1000
PROXY_PORT = 61080
# The status with which it ends the sandbox.
TOO_MANY_PROCESSES = 77
# The kernel refuses a fork this far past the limit, which leaves room for the threads here.
SPARE_PROCESSES = 64

HEADER = struct.Struct("!BI")
WINDOW = struct.Struct("HHHH")
REQUEST, STARTED, INPUT, END_INPUT, RESIZE, OUTPUT, ERRORS, DONE, FAILED = range(9)
CHUNK_BYTES = 256 * 1024

# How long output is awaited from what a command left in the background.
_LINGER_SECONDS = 0.25
_CLONE_NEWUSER = 0x10000000
_PR_SET_DUMPABLE = 4
_SIGNAL_KEYS = {
    termios.VINTR: signal.SIGINT,
    termios.VQUIT: signal.SIGQUIT,
    termios.VSUSP: signal.SIGTSTP,
}

_commands: set[int] = set()
_starting = threading.Lock()


def frame(kind: int, content: bytes = b"") -> bytes:
    return HEADER.pack(kind, len(content)) + content


class Channel:
    def __init__(self) -> None:
        self._socket = _dial("commands")
        self._incoming: BufferedReader = self._socket.makefile("rb")

    def receive(self) -> tuple[int, bytes]:
        header = self._incoming.read(HEADER.size)
        if len(header) < HEADER.size:
            raise ConnectionError("the host has hung up")
        kind, size = HEADER.unpack(header)
        return kind, self._incoming.read(size)

    def send(self, kind: int, content: bytes = b"") -> None:
        # Output that nobody wants any more is dropped, so that its writer goes on.
        with suppress(OSError):
            self._socket.sendall(frame(kind, content))

    def close(self) -> None:
        # The host hangs up first, or a write of its own could fail before it has read the answer.
        with suppress(OSError):
            while self._socket.recv(CHUNK_BYTES):
                pass
        self._incoming.close()
        self._socket.close()


def _dial(name: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(f"{SOCKETS}/{name}")
    return connection


def _in_thread(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _take_requests() -> None:
    while True:
        channel = Channel()
        _in_thread(_answer, channel, channel.receive()[1])


def _answer(channel: Channel, request: bytes) -> None:
    actions: dict[str, Callable[..., None]] = {
        "start": _start,
        "signal": _signal,
        "read": _read,
        "write": _write,
        "list": _list,
    }
    try:
        arguments = json.loads(request)
        actions[arguments.pop("action")](channel, **arguments)
    except (OSError, ValueError) as error:
        channel.send(FAILED, str(error).encode(errors="replace"))
    finally:
        channel.close()


def _read(channel: Channel, path: str, max_bytes: int) -> None:
    if not os.path.isfile(path):
        channel.send(DONE, b"missing")
        return
    with open(path, "rb") as file:
        while chunk := file.read(min(CHUNK_BYTES, max_bytes + 1 - file.tell())):
            channel.send(OUTPUT, chunk)
    channel.send(DONE)


def _list(channel: Channel, path: str, after: str, limit: int) -> None:
    def shown(name: str) -> str:
        return os.fsencode(name).decode(errors="backslashreplace")

    kinds = {stat.S_IFDIR: "directory", stat.S_IFREG: "file", stat.S_IFLNK: "link"}
    entries = []
    directory = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        names = sorted((name for name in os.listdir(directory) if shown(name) > after), key=shown)
        for name in names[:limit]:
            with suppress(FileNotFoundError):
                found = os.lstat(name, dir_fd=directory)
                kind = kinds.get(stat.S_IFMT(found.st_mode), "other")
                entries.append((shown(name), kind, found.st_size if kind == "file" else 0))
    finally:
        os.close(directory)
    answer = json.dumps(entries).encode()
    for start in range(0, len(answer), CHUNK_BYTES):
        channel.send(OUTPUT, answer[start : start + CHUNK_BYTES])
    channel.send(DONE)


def _write(channel: Channel, path: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    # Opening a named pipe would otherwise wait for a reader.
    with open(path, "wb", opener=lambda at, flags: os.open(at, flags | os.O_NONBLOCK, 0o666)) as to:
        while (received := channel.receive())[0] == INPUT:
            to.write(received[1])
    channel.send(DONE)


def _signal(channel: Channel, group: int, number: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, number)
    channel.send(DONE)


def _start(
    channel: Channel,
    command: list[str],
    environment: dict[str, str],
    directory: str,
    terminal: tuple[int, int] | None,
    merge_errors: bool,
) -> None:
    keys = None
    if terminal:
        ours, theirs = os.openpty()
        keys = _SignalKeys(ours)
        fcntl.ioctl(ours, termios.TIOCSWINSZ, WINDOW.pack(*terminal, 0, 0))
        feed, outputs, streams = os.dup(ours), {ours: OUTPUT}, [theirs] * 3
    else:
        (stdin, feed), (output, stdout) = os.pipe(), os.pipe()
        outputs, streams = {output: OUTPUT}, [stdin, stdout, stdout]
        if not merge_errors:
            errors, streams[2] = os.pipe()
            outputs[errors] = ERRORS
    try:
        with _starting:
            process = subprocess.Popen(
                command,
                env=environment,
                cwd=directory,
                stdin=streams[0],
                stdout=streams[1],
                stderr=streams[2],
                start_new_session=True,
                preexec_fn=keys.take_terminal if keys else None,
            )
            _commands.add(process.pid)
    except (OSError, ValueError):
        _close(feed, *outputs, *(keys.pipe if keys else ()))
        raise
    finally:
        _close(*set(streams))
    channel.send(STARTED, str(process.pid).encode())
    feeding = _in_thread(_feed, channel, feed, keys)
    _relay_output(channel, process, outputs)
    feeding.join()


class _SignalKeys:
    """Older gVisor makes no signal of Ctrl-C, and names the foreground only within the session.

    So a helper joins the session, and is told there which signal to send.
    """

    def __init__(self, terminal: int) -> None:
        self.pipe: tuple[int, ...] = ()
        try:
            os.tcgetpgrp(terminal)
        except OSError:
            self.pipe = os.pipe()

    def take_terminal(self) -> None:
        """Runs in the command's process, before the command."""
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        if not self.pipe or os.fork():
            return
        try:
            os.dup2(self.pipe[0], 1)
            os.closerange(2, os.sysconf("SC_OPEN_MAX"))
            for number in _SIGNAL_KEYS.values():
                signal.signal(number, signal.SIG_IGN)
            while wanted := os.read(1, 1):
                with suppress(OSError):
                    os.killpg(os.tcgetpgrp(0), wanted[0])
        finally:
            os._exit(0)

    def press(self, terminal: int, typed: bytes) -> bytes:
        """Returns what is left for the command to read."""
        if self.pipe:
            _, _, _, modes, _, _, characters = termios.tcgetattr(terminal)
            for key, number in _SIGNAL_KEYS.items():
                if modes & termios.ISIG and characters[key] in typed:
                    os.write(self.pipe[1], bytes([number]))
                    typed = typed.rpartition(characters[key])[2]
        return typed


def _close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)


def _feed(channel: Channel, descriptor: int, keys: _SignalKeys | None) -> None:
    with suppress(OSError, ValueError):
        while (received := channel.receive())[0] != END_INPUT:
            kind, content = received
            # A command that has stopped reading must not leave the host waiting to write.
            with suppress(OSError, termios.error):
                if kind == RESIZE:
                    fcntl.ioctl(descriptor, termios.TIOCSWINSZ, content)
                    continue
                content = keys.press(descriptor, content) if keys else content
                while content:
                    content = content[os.write(descriptor, content) :]
    _close(descriptor, *(keys.pipe if keys else ()))


def _relay_output(
    channel: Channel, process: "subprocess.Popen[bytes]", outputs: dict[int, int]
) -> None:
    ended, announce_end = os.pipe()

    def wait() -> None:
        process.wait()
        os.close(announce_end)

    _in_thread(wait)
    while ended not in _pass_on(channel, outputs, None, ended):
        pass
    os.close(ended)
    _commands.discard(process.pid)
    deadline = time.monotonic() + _LINGER_SECONDS
    while outputs and (left := deadline - time.monotonic()) > 0:
        _pass_on(channel, outputs, left)
    _pass_on(channel, outputs, 0)
    # Exiting as soon as a fork fails must not hide the reason.
    _check_processes()
    status = process.returncode
    channel.send(DONE, str(status if status >= 0 else 128 - status).encode())
    while outputs:
        _pass_on(channel, outputs, None)


def _pass_on(
    channel: Channel, outputs: dict[int, int], seconds: float | None, *others: int
) -> list[int]:
    """Waits for output or for one of the others, and returns whichever were ready."""
    ready = select.select([*outputs, *others], [], [], seconds)[0]
    for descriptor in outputs.keys() & ready:
        chunk = b""
        # A terminal reports its end as an error.
        with suppress(OSError):
            chunk = os.read(descriptor, CHUNK_BYTES)
        if chunk:
            channel.send(outputs[descriptor], chunk)
        else:
            del outputs[descriptor]
            os.close(descriptor)
    return ready


def _forward(listener: socket.socket, destination: str | None) -> None:
    while True:
        with suppress(OSError, RuntimeError):
            _in_thread(_tunnel, listener.accept()[0], destination)


def _tunnel(near: socket.socket, destination: str | None) -> None:
    with suppress(OSError), near, _dial("proxy") as far:
        if destination:
            far.sendall(f"CONNECT {destination} HTTP/1.1\r\n\r\n".encode())
            if not far.recv(4096).startswith(b"HTTP/1.1 200"):
                return
        near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        back = _in_thread(_copy, far, near)
        _copy(near, far)
        back.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(CHUNK_BYTES):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _check_processes() -> None:
    tasks = 0
    for name in os.listdir("/proc"):
        if name.isdecimal() and name != "1":
            with suppress(OSError):
                tasks += len(os.listdir(f"/proc/{name}/task"))
    if tasks > resource.getrlimit(resource.RLIMIT_NPROC)[0] - SPARE_PROCESSES:
        os._exit(TOO_MANY_PROCESSES)


def _reap_orphans() -> None:
    with _starting, suppress(ChildProcessError):
        while child := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            if child.si_pid in _commands:
                return
            os.waitpid(child.si_pid, 0)


def _become_ordinary(libc: ctypes.CDLL) -> None:
    """Rootless gVisor shows the files as root's, and many programs refuse to run as root."""
    if libc.unshare(_CLONE_NEWUSER):
        raise OSError("no user namespace could be made")
    for name in ("setgroups", "uid_map", "gid_map"):
        with suppress(FileNotFoundError):
            descriptor = os.open(f"/proc/self/{name}", os.O_WRONLY)
            os.write(descriptor, b"deny" if name == "setgroups" else b"%d 0 1\n" % USER_ID)
            os.close(descriptor)


def _end_if_out_of_threads(failure: threading.ExceptHookArgs) -> None:
    if failure.exc_type is RuntimeError:
        os._exit(TOO_MANY_PROCESSES)


def _listen(destination: str | None) -> None:
    host, _, port = (destination or f":{PROXY_PORT}").rpartition(":")
    address, family = ("::1", socket.AF_INET6) if ":" in host else ("127.0.0.1", socket.AF_INET)
    _in_thread(_forward, socket.create_server((address, int(port)), family=family), destination)


def main(processes: str, disk_bytes: str, *destinations: str) -> None:
    libc = ctypes.CDLL(None)
    if os.getuid() == 0:
        _become_ordinary(libc)
    libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    # Commands would inherit what `nohup` or `&` made the server ignore.
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)
    os.umask(0o022)
    resource.setrlimit(resource.RLIMIT_NPROC, (int(processes) + SPARE_PROCESSES,) * 2)
    # One call must not reserve the whole disk before the warden looks.
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 * int(disk_bytes),) * 2)
    threading.excepthook = _end_if_out_of_threads
    _listen(None)
    for destination in destinations:
        # The port may be listed twice, or be too low for an ordinary user.
        with suppress(OSError):
            _listen(destination)
    _in_thread(_take_requests)
    while True:
        time.sleep(0.25)
        _reap_orphans()
        _check_processes()


if __name__ == "__main__":
    main(*sys.argv[1:])
