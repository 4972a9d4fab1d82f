"""Remembers results that can never change, within a size cap."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, TypeVar

import msgspec

Value = TypeVar("Value")

_ENTRY_BYTES = 600
# How much more room small objects take in memory than they do encoded.
_OBJECT_OVERHEAD = 4


class Memo:
    """Callers who want the same key at once share one computation. Failures are not kept."""

    def __init__(self, max_bytes: int, max_seconds: float | None = None) -> None:
        self._max_seconds = max_seconds
        self._max_bytes = max_bytes
        self._bytes = 0
        self._kept: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._under_way: dict[Hashable, asyncio.Task[Any]] = {}

    async def get(self, key: Hashable, compute: Callable[[], Coroutine[Any, Any, Value]]) -> Value:
        value: Value
        if kept := self._kept.get(key):
            self._kept.move_to_end(key)
            value = kept[0]
            return value
        if key not in self._under_way:
            self._under_way[key] = asyncio.create_task(self._fill(key, compute))
        # One caller's leaving must not fail the others.
        value = await asyncio.shield(self._under_way[key])
        return value

    def get_now(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """For a computation that never waits."""
        value: Value
        if kept := self._kept.get(key):
            self._kept.move_to_end(key)
            value = kept[0]
        else:
            self._keep(key, value := compute())
        return value

    async def _fill(self, key: Hashable, compute: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
        try:
            value = await compute()
        finally:
            del self._under_way[key]
        self._keep(key, value)
        return value

    def _keep(self, key: Hashable, value: object) -> None:
        size = _ENTRY_BYTES + len(repr(key)) + _size_of(value)
        if size <= self._max_bytes // 2:
            self._kept[key] = (value, size)
            self._bytes += size
            if self._max_seconds:
                asyncio.get_running_loop().call_later(self._max_seconds, self._drop, key)
            while self._bytes > self._max_bytes:
                self._bytes -= self._kept.popitem(last=False)[1][1]

    def _drop(self, key: Hashable) -> None:
        self._bytes -= self._kept.pop(key, (None, 0))[1]


def _size_of(value: object) -> int:
    if isinstance(value, bytes | str):
        return value.__sizeof__()
    return _OBJECT_OVERHEAD * len(msgspec.msgpack.encode(value))
