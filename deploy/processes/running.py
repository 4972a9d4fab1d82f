"""What each of Myelin's own processes begins with. They are modules run by `python -P -m`."""

import asyncio
import gc
import signal
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import uvloop

from deploy.logs import configure_logging
from store.settings import SetupError, read_settings

# Nothing depends on an orderly stop, so one that hangs, as on a dead database, is cut short.
STOP_SECONDS = 10
# At Python's own 700, every batch in flight is searched for cycles several times.
OBJECTS_BETWEEN_COLLECTIONS = 10_000


def run_process(serve: Callable[..., Coroutine[Any, Any, None]]) -> None:
    """Calls it with the settings, and the descriptor of each socket that it was handed."""
    configure_logging()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        run_until_stopped(serve(read_settings(), *map(int, sys.argv[1:])))
    except SetupError as error:
        sys.exit(str(error))


def run_until_stopped(serving: Coroutine[Any, Any, None]) -> None:
    async def run() -> None:
        task, loop = asyncio.ensure_future(serving), asyncio.get_running_loop()

        def stop(*_: object) -> None:
            signal.alarm(STOP_SECONDS)
            loop.call_soon_threadsafe(task.cancel)

        # Not the loop's handlers: uvicorn takes the place of these until it has drained.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)
        with suppress(asyncio.CancelledError):
            await task

    uvloop.run(run())
