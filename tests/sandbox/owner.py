"""Owns sandboxes, as a process that a test can kill or start as another user."""

import asyncio
import pickle
import sys

from runners.sandbox.sandbox import SandboxEnded

AT_ONCE = 3


async def ending_of(sandboxes, limits, script, turns):
    try:
        async with turns, sandboxes.open(limits) as sandbox:
            finished = await sandbox.run(["bash", "-c", script])
        return f"finished with {finished.status}"
    except SandboxEnded as ending:
        return str(ending)


async def main(sandboxes, cases):
    turns = asyncio.Semaphore(AT_ONCE)
    print(*await asyncio.gather(*(ending_of(sandboxes, *case, turns) for case in cases)), sep="\n")


asyncio.run(main(*pickle.load(sys.stdin.buffer)))
