"""Workers for hosted runs, as further processes of an installation whose own runner takes none."""

import asyncio
import itertools
import multiprocessing
import os
import signal

from msgspec.structs import replace

from commands.core import Core
from runners.hosted.toolbox import Toolbox
from runners.hosted.worker import work_on_runs
from store.stores import open_stores

# A worker is forked from a process that has done the importing, so that a test can spend dozens.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [__name__, "tests.support.preloaded", "anthropic.resources", "openai.resources.chat"]
)


class _MortalCore(Core):
    """Is killed at the Nth moment, counting those before and after each command."""

    def __init__(self, stores, dies_at):
        super().__init__(stores)
        self._moments, self._dies_at = itertools.count(1), dies_at

    def _pass_a_moment(self):
        if next(self._moments) == self._dies_at:
            os.kill(os.getpid(), signal.SIGKILL)

    async def execute(self, *arguments, **keywords):
        self._pass_a_moment()
        output = await super().execute(*arguments, **keywords)
        self._pass_a_moment()
        return output


async def _serve(settings, dies_at):
    async with open_stores(settings, "test-git") as stores:
        core = _MortalCore(stores, dies_at)
        await asyncio.gather(stores.bell.listen(stores.database), work_on_runs(core, Toolbox()))


def _work(settings, dies_at):
    asyncio.run(_serve(settings, dies_at))


class Workers:
    def __init__(self, server, provider):
        self._settings, self._provider, self._started = server.settings, provider, []

    def start(self, protocol="openai", dies_at=None, **settings):
        chosen = replace(self._settings, **self._provider.settings(protocol) | settings)
        self._started.append(_FORKS.Process(target=_work, args=(chosen, dies_at), daemon=True))
        self._started[-1].start()
        return self._started[-1]

    def stop(self):
        for worker in self._started:
            worker.kill()
            worker.join()
