"""Gives each hosted run that is ready a task of its own, in whichever runner locks it first."""

import asyncio
import traceback
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import chain, zip_longest

import structlog

from commands.core import Core
from commands.hosted.steps import Superseded
from domain.agents.granting import why_void
from domain.agents.run_operations import END_RUN, EndRun
from domain.agents.runs import RUN
from domain.errors import Unauthenticated
from domain.hosted.model import HOSTED, READY
from runners.hosted.anthropic_model import AnthropicModel
from runners.hosted.attempt import Erased, attempt_run
from runners.hosted.models import Model
from runners.hosted.openai_model import OpenAiModel
from runners.hosted.scripted_model import ScriptedModel
from runners.hosted.toolbox import Toolbox
from store import duties, news
from store.bell import sleep_until
from store.duties import Offices
from store.folds import Folds
from store.outages import as_outage
from store.settings import Settings

MAX_FAULTS = 3
PAUSE_AFTER_FAULT_SECONDS = 1

PROVIDERS: dict[str, Callable[[Settings], Model]] = {
    "anthropic": AnthropicModel,
    "openai": OpenAiModel,
    "scripted": ScriptedModel.of_operator,
}

logger = structlog.get_logger()


async def work_on_runs(core: Core, toolbox: Toolbox) -> None:
    if not core.stores.settings.hosted_runs:
        await asyncio.Event().wait()
    async with duties.holding(core.stores.database) as locks, asyncio.TaskGroup() as tasks:
        await _Worker(core, toolbox, locks, tasks).work()


class _Worker:
    """A lock only keeps workers from wasting money. It is a run's attempt number that fences."""

    def __init__(
        self, core: Core, toolbox: Toolbox, locks: Offices, tasks: asyncio.TaskGroup
    ) -> None:
        self._core = core
        self._toolbox = toolbox
        self._locks = locks
        self._tasks = tasks
        self._folds = Folds()
        self._working: dict[str, asyncio.Task[None]] = {}
        self._model: Model | None = None

    async def work(self) -> None:
        stores = self._core.stores
        while True:
            ring = stores.bell.next_ring()
            ready = {run: org for org, run in await self._ready()}
            for run, task in list(self._working.items()):
                if task.done() or run not in ready:
                    # Also hangs up on the model of a run that has been stopped.
                    task.cancel()
                    del self._working[run]
                    await self._locks.release(f"hosted {run}")
            for run, org in ready.items():
                if len(self._working) >= stores.settings.hosted_runs:
                    break
                if run not in self._working and await self._locks.claim(f"hosted {run}"):
                    attend = self._attend(await self._loaded_model(), org, run)
                    self._working[run] = self._tasks.create_task(attend)
            await sleep_until(ring)

    async def _ready(self) -> Iterator[tuple[str, str]]:
        """Each organisation's oldest, then each one's second, so that none starves the rest."""
        queues = []
        for org, head in (await news.read_heads(self._locks)).items():
            ready = (await self._folds.load(self._locks, org, READY, READY.stream(), head)).state
            runs = sorted(ready, key=ready.get)
            queues.append([(org, run) for run in runs if await self._can_work_on(org, run)])
        return filter(None, chain.from_iterable(zip_longest(*queues)))

    async def _can_work_on(self, org: str, run: str) -> bool:
        if self._core.stores.settings.model_provider:
            return True
        # However old the fold, it has the first event.
        fold = await self._folds.load(self._locks, org, HOSTED, HOSTED.stream(run), 0)
        return bool(fold.state.begun.is_scripted)

    async def _loaded_model(self) -> Model | None:
        settings = self._core.stores.settings
        if settings.model_provider and self._model is None:
            # An SDK takes a second or two to import, for which no timer should wait.
            self._model = await asyncio.to_thread(PROVIDERS[settings.model_provider], settings)
        return self._model

    async def _attend(self, model: Model | None, org: str, run: str) -> None:
        faults = 0
        while True:
            try:
                if faults >= MAX_FAULTS:
                    return await self._end(org, run, "Myelin met a fault, which is in its log")
                return await self._attempt(model, org, run)
            except Exception as error:
                # Without its message, which may quote a prompt.
                about = logger.bind(run=run, error=type(error).__name__)
                if as_outage(error):
                    about.warning("a hosted run waits out an outage")
                else:
                    faults += 1
                    where = "".join(traceback.format_tb(error.__traceback__))
                    about.error("a hosted run failed", at=where)
            await asyncio.sleep(PAUSE_AFTER_FAULT_SECONDS)

    async def _attempt(self, model: Model | None, org: str, run: str) -> None:
        try:
            await attempt_run(self._core, model, self._toolbox, org, run)
        except Superseded:
            pass
        except (Unauthenticated, Erased):
            await self._end(org, run, "its text has been erased")

    async def _end(self, org: str, identity: str, failure: str) -> None:
        """A run can lose its authority with no event of its own, and is then ended here."""
        session = await self._core.operate(org)
        run = await session.snapshot.load(RUN, identity)
        if run and run.status == "running":
            void = why_void(session.access.directory, run, None, datetime.now(UTC))
            ending = EndRun(run.id, "stopped" if void else "failed", void or failure)
            await self._core.execute(session, END_RUN, ending)
