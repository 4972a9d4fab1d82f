"""Streams' states, kept in memory and topped up from the log only when they may be behind."""

import asyncio
from collections import OrderedDict
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from domain.events import State, StreamKind
from store import log
from store.database import Reader

MAX_STREAMS = 20_000


class Fold(NamedTuple):
    state: Any
    version: int
    # It reflects every event of its stream up to this position of the log, and perhaps more.
    complete_to: int


class _Queue(asyncio.Lock):
    """Those who want one stream topped up. One read serves all who were waiting when it began."""

    needed = 0


class Folds:
    def __init__(self) -> None:
        self._folds: OrderedDict[tuple[str, str], Fold] = OrderedDict()
        self._queues: WeakValueDictionary[tuple[str, str], _Queue] = WeakValueDictionary()

    async def load(
        self, database: Reader, org: str, kind: StreamKind[State], stream: str, needed: int
    ) -> Fold:
        """The stream with at least its events up to the committed position `needed`."""
        if fold := self._if_complete(org, stream, needed):
            return fold
        queue = self._queues.setdefault((org, stream), _Queue())
        queue.needed = max(queue.needed, needed)
        async with queue:
            fold = self._if_complete(org, stream, needed)
            return fold or await self._top_up(database, org, kind, stream, queue.needed)

    def _if_complete(self, org: str, stream: str, needed: int) -> Fold | None:
        fold = self._folds.get((org, stream))
        if fold is None or fold.complete_to < needed:
            return None
        self._folds.move_to_end((org, stream))
        return fold

    async def _top_up(
        self, database: Reader, org: str, kind: StreamKind[State], stream: str, needed: int
    ) -> Fold:
        fold = self._folds.get((org, stream))
        state, version = (fold.state, fold.version) if fold else (kind.initial, 0)
        if kind.last_wins and (last := await log.read_last(database, org, stream)):
            state, version = kind.apply(kind.initial, last), last.version
        while not kind.last_wins:
            records = await log.read_stream(database, org, stream, after=version)
            for record in records:
                state = kind.apply(state, record)
            version += len(records)
            if len(records) < log.PAGE_SIZE:
                break
        fold = Fold(state, version, needed)
        self.keep(org, stream, fold)
        return fold

    def keep(self, org: str, stream: str, fold: Fold) -> None:
        # Streams that do not exist are left out, so that guesses cannot crowd out the rest.
        if fold.version == 0 and not stream.endswith("/"):
            return
        self._folds[org, stream] = fold
        self._folds.move_to_end((org, stream))
        if len(self._folds) > MAX_STREAMS:
            self._folds.popitem(last=False)
