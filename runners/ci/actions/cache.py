"""`actions/cache`, and its halves. As on GitHub, a cache that cannot be used is only a warning."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from urllib.parse import urlencode

from client.api import ApiError
from domain.ci.runner_operations import CACHE_PATH, FIND_CACHE, FindCache
from runners.ci.actions import transfers
from runners.ci.actions.call import Call
from runners.ci.contexts import ARCHITECTURE
from runners.ci.workplace import StepFailed, Workplace

MAX_KEYS, MAX_KEY_LENGTH = 10, 512


@dataclass(frozen=True)
class Cache:
    place: Workplace
    paths: list[str]
    key: str

    async def restore(self, fallbacks: list[str], only_look: bool = False) -> str | None:
        """The key that matched."""
        place = self.place
        wanted = FindCache(lease=place.lease.id, version=self._version, key=[self.key, *fallbacks])
        with self._tolerating("restored"):
            if entry := (await place.lease.edge.call(FIND_CACHE, wanted)).entry:
                if not only_look:
                    await transfers.receive(place, self._target(entry.name), "unpack_cache")
                place.journal.say(f"Found the cache {entry.name} ({entry.size:,} bytes)")
                return entry.name
            place.journal.say(f"There is no cache for {self.key}")
        return None

    async def save(self) -> None:
        place, most = self.place, self.place.assignment.limits.cache_bytes
        with self._tolerating("saved"):
            stored = await transfers.send(
                place, self._target(self.key), most, "pack_cache", [self.paths]
            )
            if not stored:
                raise StepFailed("None of its paths exists")
            place.journal.say(f"Saved the cache {stored.name} ({stored.size:,} bytes)")

    @property
    def _version(self) -> str:
        return sha256("\n".join(["tar.gz", ARCHITECTURE, *self.paths]).encode()).hexdigest()

    def _target(self, key: str) -> str:
        path = CACHE_PATH.format(lease=self.place.lease.in_path, version=self._version)
        return f"{path}?{urlencode({'key': key})}"

    @contextmanager
    def _tolerating(self, done: str) -> Iterator[None]:
        try:
            yield
        except (ApiError, StepFailed) as failure:
            self.place.journal.annotate("warning", f"The cache was not {done}. {failure}")


async def restore_and_save(call: Call) -> None:
    cache = _named(call)
    if await _restore(call, cache) != cache.key:
        call.place.post_steps.append((f"Save the cache {cache.key}", cache.save))


async def restore_only(call: Call) -> None:
    cache = _named(call)
    matched = await _restore(call, cache)
    call.outputs |= {"cache-primary-key": cache.key, "cache-matched-key": matched or ""}


async def save_only(call: Call) -> None:
    await _named(call).save()


def _named(call: Call) -> Cache:
    call.required("path")
    keys = [call.required("key"), *call.lines("restore-keys")]
    if len(keys) > MAX_KEYS or any(len(key) > MAX_KEY_LENGTH or "\n" in key for key in keys):
        call.refuse(
            "key", f"There may be {MAX_KEYS} keys, each a line of {MAX_KEY_LENGTH} characters"
        )
    if any(map(call.place.journal.redactor.reveals, keys)):
        call.refuse("key", "A cache's key may not hold a secret")
    return Cache(call.place, call.lines("path"), keys[0])


async def _restore(call: Call, cache: Cache) -> str | None:
    matched = await cache.restore(call.lines("restore-keys"), call.flag("lookup-only"))
    if matched:
        call.outputs["cache-hit"] = str(matched == cache.key).lower()
    elif call.flag("fail-on-cache-miss"):
        raise StepFailed("There is no such cache, and fail-on-cache-miss is set")
    return matched
