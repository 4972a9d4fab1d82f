"""Runs highlighting and Markdown in child processes, each job within a limit of processor time.

A thread would not do: a regular expression keeps the interpreter's lock for as long as it runs.
"""

import asyncio
import os
import pickle
import queue
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from edge.web.documents import render_document
from edge.web.highlighting import highlight_file
from store.memo import Memo

Result = TypeVar("Result")

MAX_PROCESSOR_SECONDS = 3

# Whoever asks for a key has already been allowed to read the objects that it names.
rendered = Memo(48 << 20)
# For what people wrote. It is found only by its own text, and gone soon after that is erased.
briefly_rendered = Memo(16 << 20, max_seconds=60)

_threads = ThreadPoolExecutor(min(4, os.cpu_count() or 1), "rendering")
_idle: "queue.LifoQueue[subprocess.Popen[bytes]]" = queue.LifoQueue()


async def in_child(function: Callable[..., Result], *arguments: str) -> Result | None:
    """None if the job failed or ran out of time."""
    job = pickle.dumps((function, arguments))
    result: Result | None = await asyncio.get_running_loop().run_in_executor(_threads, _run, job)
    return result


def _run(job: bytes) -> Result | None:
    try:
        child = _idle.get_nowait()
    except queue.Empty:
        command = [sys.executable, "-P", "-m", __name__]
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert child.stdin
    assert child.stdout
    try:
        child.stdin.write(job)
        child.stdin.flush()
        result: Result | None = pickle.load(child.stdout)
    except (EOFError, OSError, pickle.UnpicklingError):
        child.kill()
        child.communicate()
        return None
    _idle.put(child)
    return result


def _serve() -> None:
    """Ends when the Edge does, which closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Both build their tables on first use.
    highlight_file("warm.py", "pass")
    render_document("# Warm", "", "", "")
    with suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            # The timer's signal ends this process, wherever it is stuck.
            signal.setitimer(signal.ITIMER_PROF, MAX_PROCESSOR_SECONDS)
            try:
                result = function(*arguments)
            except Exception:  # A traceback could put a private file's text in the log.
                result = None
            pickle.dump(result, sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
