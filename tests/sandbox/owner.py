"""Owns sandboxes, as a process that a test can kill or start as another user."""

import asyncio
import pickle
import sys

from runners.sandbox.sandbox import SandboxEnded


async def main(sandboxes, cases):
    for limits, script in cases:
        try:
            async with sandboxes.open(limits) as sandbox:
                finished = await sandbox.run(["bash", "-c", script])
            print("finished with", finished.status)
        except SandboxEnded as ending:
            print(ending)


asyncio.run(main(*pickle.load(sys.stdin.buffer)))
