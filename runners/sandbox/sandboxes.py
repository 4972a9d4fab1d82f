"""Opens sandboxes. CI jobs, agents' workspaces and shells all start here.

async with sandboxes.open(Limits(), workspace=directory) as sandbox:
    finished = await sandbox.run(["sh", "-c", "make test"], seconds=600)
"""

import asyncio
import json
import os
import socket
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from runners.egress import Guard
from runners.egress_proxy import Proxy
from runners.sandbox import guest, scratch
from runners.sandbox.backends import BackEnd, Install, candidates
from runners.sandbox.layout import (
    HOME,
    WORKSPACE,
    Layout,
    installation_directories,
    python_command,
    system_layout,
)
from runners.sandbox.limits import MEGABYTE, Limits
from runners.sandbox.sandbox import Sandbox, SandboxError
from store.settings import SetupError

# Under root, sandboxes run as this user, who owns nothing else.
UNPRIVILEGED_USER = 65_532
MAX_TRANSFER_BYTES = 100 << 30

_TRIAL_SECONDS = 60
# The back end's own processes, and gVisor's pool of spare ones.
_HOST_PROCESSES = guest.SPARE_PROCESSES + 32

Accept = Callable[[asyncio.StreamReader, asyncio.StreamWriter], None]


@dataclass(frozen=True)
class Sandboxes:
    # Where running sandboxes keep their files.
    directory: Path
    guard: Guard
    # To be covered even if they lie under /usr, such as the data directory.
    private: Sequence[Path] = ()
    # An imported root filesystem, in place of the host's /usr.
    image: Path | None = None
    back_end: BackEnd | None = field(default=None, kw_only=True)
    # Why each better one did not work.
    passed_over: Sequence[str] = field(default=(), kw_only=True)

    async def working(self, install: Install, only: str = "") -> "Sandboxes":
        """With the first back end that really runs a command here. Also sweeps leftovers."""
        await asyncio.to_thread(scratch.sweep, self.directory)
        faults: dict[Path, str] = {}
        offered = candidates(install, only)
        while back_end := await asyncio.to_thread(next, offered, None):
            chosen = replace(self, back_end=back_end)
            try:
                async with chosen.open(Limits(seconds=_TRIAL_SECONDS)) as sandbox:
                    trial = await sandbox.run(["/bin/sh", "-c", "ls -d /"])
                if trial.status == 0:
                    faults.pop(back_end.program, None)
                    return replace(chosen, passed_over=list(faults.values()))
                fault = trial.errors.decode(errors="replace").strip()
            except SandboxError as error:
                fault = str(error)
            faults[back_end.program] = f"{back_end.program}: {fault}"
        reasons = "; ".join(faults.values()) or "runsc is not on PATH"
        raise SetupError(f"No sandbox works here. {reasons}")

    @asynccontextmanager
    async def open(
        self,
        limits: Limits,
        workspace: Path | None = None,
        read_only: Mapping[str, Path] | None = None,
        programs: Sequence[Path] = (),
    ) -> AsyncIterator[Sandbox]:
        """A sandbox that lasts as long as the block.

        `workspace` is a lasting directory to show as /workspace; fill and read it through the
        sandbox alone. `read_only` maps paths inside to directories of the host. `programs` are
        Python files, for `layout.python_command`.
        """
        assert self.back_end, "use the result of working()"
        proxy = Proxy(self.guard, MAX_TRANSFER_BYTES)
        async with AsyncExitStack() as stack:
            own = await stack.enter_async_context(scratch.scratch_directory(self.directory))
            layout = self._layout(own, workspace, read_only or {}, programs)
            sandbox = Sandbox(self.back_end.name, limits, workspace or own / "workspace")
            stack.callback(sandbox.hang_up)
            stack.callback(proxy.cut)
            for name, accept in (("commands", sandbox.accept), ("proxy", proxy.accept)):
                stack.enter_context(closing(await _listen(own / "sockets", name, accept)))

            first = python_command("guest.py")
            first += [str(limits.processes), str(limits.disk_mb * MEGABYTE)]
            first += self.guard.on_loopback()
            command = self.back_end.command(layout, first, is_shared=workspace is not None)
            plan = vars(layout) | {
                "command": command,
                "user": UNPRIVILEGED_USER if os.geteuid() == 0 else None,
                "measured": [str(path.resolve()) for path in (own, workspace) if path],
                "memory": limits.memory_mb * MEGABYTE,
                "disk": limits.disk_mb * MEGABYTE,
                "host_processes": limits.processes + _HOST_PROCESSES,
                "seconds": limits.seconds,
            }
            warden = asyncio.create_task(_keep_warden(sandbox, plan, own / "complaints"))
            try:
                await sandbox.ready()
                yield sandbox
            finally:
                sandbox.stop("The sandbox was closed")
                await asyncio.shield(warden)

    def _layout(
        self,
        own: Path,
        workspace: Path | None,
        read_only: Mapping[str, Path],
        programs: Sequence[Path],
    ) -> Layout:
        sources = {path.name: _source(path) for path in (Path(guest.__file__), *programs)}
        layout = system_layout(self.image, sources)
        writable = {WORKSPACE: workspace or own / "workspace", HOME: own / "home"}
        writable |= {"/tmp": own / "tmp", "/var/tmp": own / "tmp", "/dev/shm": own / "shm"}
        for inside, source in writable.items():
            source.mkdir(parents=True, exist_ok=True)
            if os.geteuid() == 0:
                os.chown(source, UNPRIVILEGED_USER, UNPRIVILEGED_USER)
            layout.mount(inside, source, writable=True)
        (own / "sockets").mkdir()
        (own / "sockets").chmod(0o755)
        for inside, source in {guest.SOCKETS: own / "sockets", **read_only}.items():
            layout.mount(inside, source, writable=False)
        layout.hide([self.directory, *self.private, *installation_directories()])
        return layout


@cache
def _source(program: Path) -> str:
    return program.read_text()


async def _listen(directory: Path, name: str, accept: Accept) -> asyncio.Server:
    listener = socket.socket(socket.AF_UNIX)
    # The directory's own path may be too long for a socket.
    descriptor = os.open(directory, os.O_PATH)
    try:
        listener.bind(f"/proc/self/fd/{descriptor}/{name}")
    finally:
        os.close(descriptor)
    (directory / name).chmod(0o666)
    return await asyncio.start_server(accept, sock=listener)


async def _keep_warden(sandbox: Sandbox, plan: Mapping[str, object], complaints: Path) -> None:
    """Returns once no process of the sandbox is left."""
    try:
        with complaints.open("wb") as errors:
            warden = await asyncio.create_subprocess_exec(
                *(sys.executable, "-PS", "-m", "runners.sandbox.warden"),
                env={"PYTHONPATH": str(Path(__file__).parents[2]), "PYTHONUTF8": "1"},
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
    except OSError as error:
        sandbox.stop(f"The sandbox could not start: {error}")
        return
    assert warden.stdin
    assert warden.stdout
    lifeline = warden.stdin
    lifeline.write(json.dumps(plan).encode() + b"\n")
    sandbox.ended.add_done_callback(lambda _: lifeline.close())
    word = (await warden.stdout.read(64)).decode()
    if word == str(guest.TOO_MANY_PROCESSES):
        word = "processes"
    with complaints.open("rb") as errors:
        said = errors.read(8192).decode(errors="replace").strip().splitlines() or ["it was killed"]
    sandbox.stop(sandbox.limits.reason(word) or f"The sandbox ended: {said[-1]}")
    await warden.wait()
