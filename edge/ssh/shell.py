"""A shell or one command in a thread's workspace, for an SSH session."""

import asyncio
import signal
from contextlib import closing, suppress

import asyncssh

from commands.core import Core
from commands.threads.passes import Pass
from commands.threads.workspace import SHELL, git_environment, while_allowed
from domain.errors import Conflict, Refusal
from domain.threads.model import ThreadState
from domain.threads.operations import NameThread
from domain.threads.workspace_operations import ASK_FOR_SHELL
from runners.sandbox.sandbox import Process, Sandbox, SandboxError, Terminal
from runners.workspaces.host import Workspaces

Channel = asyncssh.SSHServerProcess[bytes]

CHUNK_BYTES = 256 * 1024


async def serve_shell(core: Core, workspaces: Workspaces, given: Pass, channel: Channel) -> int:
    if channel.subsystem:
        raise Refusal("Only a shell is served here; copy files with tar")
    session = await core.session(given.org, given.credential, "")

    async def inside(thread: ThreadState) -> int:
        async with workspaces.visit(session.org, thread) as workspace:
            try:
                status = await _converse(workspace.sandbox, channel, git_environment(session))
            except asyncio.CancelledError:
                # Its sign-in has ended, and so must all that it left in the background.
                workspace.close(Conflict("The workspace was closed, as a shell's sign-in ended"))
                raise
            await workspace.save()
            return status

    return await while_allowed(session, ASK_FOR_SHELL, NameThread(given.thread), inside)


def _terminal(columns: int, rows: int, *_: int) -> Terminal:
    """A client with no terminal of its own says 0."""
    return Terminal(min(rows, 10_000) or 24, min(columns, 10_000) or 80)


async def _converse(sandbox: Sandbox, channel: Channel, environment: dict[str, str]) -> int:
    terminal = None
    if channel.term_type is not None:
        terminal = _terminal(*channel.term_size)
        environment |= {"TERM": channel.term_type or "dumb", "PS1": r"\w \$ "}
    command = [*SHELL, "-c", channel.command] if channel.command else SHELL
    with closing(await sandbox.start(command, environment, terminal=terminal)) as process:
        typing = asyncio.create_task(_pass_input(channel, process, terminal is not None))
        showing = asyncio.create_task(_pass_output(process, channel))
        leaving = asyncio.create_task(channel.wait_closed())
        try:
            await asyncio.wait([showing, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in (typing, showing, leaving):
                task.cancel()
            _, fault, _ = await asyncio.gather(typing, showing, leaving, return_exceptions=True)
        if isinstance(fault, SandboxError):
            raise fault
        if process.status is not None:
            return process.status
        await process.signal(signal.SIGHUP)
        return 128 + signal.SIGHUP


async def _pass_input(channel: Channel, process: Process, has_terminal: bool) -> None:
    # A terminal's input never ends, and its size may still change.
    while not channel.stdin.at_eof():
        with suppress(asyncssh.BreakReceived, asyncssh.SignalReceived):
            try:
                await process.write(await channel.stdin.read(CHUNK_BYTES))
            except asyncssh.TerminalSizeChanged as changed:
                await process.resize(_terminal(changed.width, changed.height))
    if not has_terminal:
        await process.end_input()


async def _pass_output(process: Process, channel: Channel) -> None:
    async for piece in process.output():
        stream = channel.stderr if piece.is_error else channel.stdout
        stream.write(piece.content)
        await stream.drain()
