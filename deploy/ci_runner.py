"""A CI runner's process: the one of `myelin up`, or one that `myelin runner start` runs."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import structlog

from client.api import ApiError
from deploy.sandboxing import install_toolchain, toolchains_directory, working_sandboxes
from domain.ci.runner_operations import WAIT_FOR_JOB, WaitForJob
from runners.ci.edge import Edge
from runners.ci.machine import Machine
from runners.ci.runner import Runner
from runners.ci.settings import read_runner_settings
from store.settings import SetupError

_log = structlog.get_logger()

# Only an added organisation's first job waits for this.
_LOOK_SECONDS = 2


async def serve_remotely(data: Path, url: str, token: str) -> None:
    machine, edge = _machine(data), Edge(url, token)
    if not machine.settings.jobs:
        raise SetupError("MYELIN_RUNNER_JOBS is 0, so this runner would take no job")
    back_end = (await machine.sandboxes()).back_end
    assert back_end

    async def work(runner: Runner) -> None:
        await edge.call(WAIT_FOR_JOB, WaitForJob(seconds=0))
        print(f"Taking jobs from {edge.url}, to run in {back_end.name}", flush=True)
        await runner.work_for(edge)

    await _until_stopped(machine, work)


async def serve_built_in(data: Path, url: str, tokens: Path) -> None:
    """`tokens` is a directory with a file for each organisation that has ever had a job."""
    machine = _machine(data)
    try:
        await machine.sandboxes()
    except (SetupError, OSError) as fault:
        # Myelin serves all the same. Each job tries again, and fails with the reason.
        _log.error("no sandbox", reason=str(fault))

    async def work_for(runner: Runner, file: Path) -> None:
        token = file.read_text()
        try:
            await runner.work_for(Edge(url, token))
        except ApiError as refusal:
            _log.warning("runner refused", org=file.stem, reason=str(refusal))
            if refusal.status == 401 and file.read_text() == token:
                file.unlink()

    async def work(runner: Runner) -> None:
        serving: dict[Path, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as tasks:
            while True:
                for file in tokens.glob("*.token"):
                    if file not in serving or serving[file].done():
                        serving[file] = tasks.create_task(work_for(runner, file))
                await asyncio.sleep(_LOOK_SECONDS)

    await _until_stopped(machine, work)


def _machine(data: Path) -> Machine:
    find = partial(working_sandboxes, data)
    return Machine(read_runner_settings(), find, toolchains_directory, install_toolchain)


async def _until_stopped(machine: Machine, work: Callable[[Runner], Awaitable[None]]) -> None:
    runner = Runner(machine)
    working = asyncio.ensure_future(work(runner))
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, working.cancel)
    try:
        with suppress(asyncio.CancelledError):
            await working
    finally:
        await runner.stop()
