"""Commands in a sandbox that goes on after them."""

import asyncio
import signal
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress

from commands.threads.hosting import Outcome
from runners.sandbox.limits import MEGABYTE, spelled
from runners.sandbox.sandbox import Process, Sandbox, SandboxError

HEAD_BYTES, TAIL_BYTES = 8000, 20_000
MAX_OUTPUT_MEGABYTES = 16
KILLED = 128 + signal.SIGKILL


async def _feed(process: Process, given: AsyncIterator[bytes] | None) -> None:
    try:
        if given:
            async for chunk in given:
                await process.write(chunk)
    except Exception:
        # It must not take a part of its input for the whole.
        await process.signal(signal.SIGKILL)
        raise
    await process.end_input()


@asynccontextmanager
async def started(
    sandbox: Sandbox,
    command: Sequence[str],
    given: AsyncIterator[bytes] | None = None,
    environment: Mapping[str, str] | None = None,
    merge_errors: bool = False,
) -> AsyncIterator[Process]:
    """It is killed if the block is left before it has ended."""
    with closing(await sandbox.start(command, environment, merge_errors=merge_errors)) as process:
        feeding = asyncio.create_task(_feed(process, given))
        try:
            yield process
        finally:
            feeding.cancel()
            (fault,) = await asyncio.gather(feeding, return_exceptions=True)
            if process.status is None:
                with suppress(SandboxError):
                    await process.signal(signal.SIGKILL)
        if isinstance(fault, Exception):
            raise fault


async def run_bounded(
    sandbox: Sandbox,
    command: Sequence[str],
    seconds: float,
    environment: Mapping[str, str] | None,
    given: AsyncIterator[bytes] | None,
) -> Outcome:
    """Keeps both ends of its output, where a build says what it does and what failed."""
    kept, total, stopped = bytearray(), 0, None
    async with started(sandbox, command, given, environment, merge_errors=True) as process:
        try:
            async with asyncio.timeout(seconds):
                async for piece in process.output():
                    kept += piece.content
                    del kept[HEAD_BYTES:-TAIL_BYTES]
                    total += len(piece.content)
                    if total > MAX_OUTPUT_MEGABYTES * MEGABYTE:
                        stopped = f"Stopped at the output limit of {MAX_OUTPUT_MEGABYTES} MB"
                        break
        except TimeoutError:
            stopped = f"Stopped at the time limit of {spelled(seconds)}"
    if total > len(kept):
        kept[HEAD_BYTES:HEAD_BYTES] = f"\n[{total - len(kept):,} bytes left out]\n".encode()
    status = KILLED if process.status is None else process.status
    return Outcome(status, kept.decode(errors="replace"), stopped)
