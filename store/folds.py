"""Streams' states, kept in memory and topped up from the log only when they may be behind."""

import asyncio
from collections import OrderedDict, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from domain.events import Record, State, StreamKind
from store import log
from store.database import Reader

MAX_STREAMS = 20_000
# Of each stream that is read ahead. A longer one is left until it is asked for.
MAX_EVENTS_AHEAD = 32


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

    async def read_ahead(
        self, database: Reader, org: str, kinds: Mapping[str, StreamKind[Any]], needed: int
    ) -> None:
        """Saves `load` a round trip for each of these streams. Nothing else may load meanwhile."""
        behind = {
            stream: self._folds.get((org, stream)) or Fold(kind.initial, 0, 0)
            for stream, kind in kinds.items()
            if not self._if_complete(org, stream, needed)
        }
        if len(behind) < 2:
            return
        versions = {stream: fold.version for stream, fold in behind.items()}
        found: defaultdict[str, list[Record]] = defaultdict(list)
        for record in await log.read_streams(database, org, versions, MAX_EVENTS_AHEAD):
            found[record.stream].append(record)
        for stream, fold in behind.items():
            if len(records := found[stream]) < MAX_EVENTS_AHEAD:
                # An event that cannot be folded should fail only whoever loads its stream.
                with suppress(Exception):
                    state = reduce(kinds[stream].apply, records, fold.state)
                    self.keep(org, stream, Fold(state, fold.version + len(records), needed))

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
