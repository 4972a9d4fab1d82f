"""The search index: keyed hashes of terms, in tables that neither the WAL nor a crash keeps."""

import struct
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b, sha256
from itertools import pairwise

from domain.search.words import beginnings_of
from projections.projection import make_read_schema
from store.database import Held, Reader
from store.keyring import Keyring

SEARCH = "search"
# A search that finds the index behind says so here, so that it need not wait for the next round.
WANTED_CHANNEL = "myelin_search_wanted"

# Raise it when terms are made in another way, or a source's `changes` means something else.
_REVISION = 3
# An era is so many of an organisation's events. The index has it as one more term, so the newest
# texts that hold a word are found without a look at any other.
ERA_EVENTS = 8192
TERMS = f"(facets || title || body || (position / {ERA_EVENTS})::integer)"
_CLUES = 1 << 16
# The checkpoints are unlogged too: a crash empties both tables, and indexing starts afresh.
_TABLES = f"""
    CREATE UNLOGGED TABLE search_progress (
        org text COLLATE "C" PRIMARY KEY,
        position bigint NOT NULL
    );
    CREATE UNLOGGED TABLE search_texts (
        org text COLLATE "C" NOT NULL,
        kind text COLLATE "C" NOT NULL,
        id text COLLATE "C" NOT NULL,
        part text COLLATE "C" NOT NULL,
        type text COLLATE "C" NOT NULL,
        author text COLLATE "C" NOT NULL,
        position bigint NOT NULL,
        -- The keys that the two texts are sealed under, so that an erasure finds their terms.
        title_keys text[],
        body_keys text[],
        facets integer[] NOT NULL,
        title integer[],
        body integer[],
        -- Two bytes for each two words that stand side by side, and for each way in which a word of
        -- the title begins. They rule out nearly all that has the terms and yet does not match.
        title_clues bytea,
        body_clues bytea,
        PRIMARY KEY (id, part, kind)
    );
    CREATE INDEX ON search_texts USING gin ({TERMS}) WITH (gin_pending_list_limit = 1024)
"""


def fingerprint(event_names: Iterable[str]) -> str:
    return sha256(repr((_REVISION, _TABLES, sorted(event_names))).encode()).hexdigest()


async def is_built(database: Reader, wanted: str) -> bool:
    rows = await database.rows(
        "SELECT obj_description(to_regclass('read.search_texts'), 'pg_class')"
        " WHERE to_regclass('read.search_progress') IS NOT NULL"
    )
    return rows == [(wanted,)]


async def make_anew(held: Held, wanted: str) -> None:
    async with held.connection.transaction():
        await make_read_schema(held)
        await held.connection.execute(
            "DROP TABLE IF EXISTS search_progress, search_texts;"
            f"{_TABLES}; COMMENT ON TABLE search_texts IS '{wanted}'"
        )


class Hasher:
    """Without the master key, a hash says nothing of its word."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self.term = lru_cache(maxsize=30_000)(self._hash)
        self._beginnings = lru_cache(maxsize=5000)(self._clues_to_beginnings)

    def terms(self, terms: Iterable[str]) -> list[int]:
        return list(map(self.term, terms))

    def facets(self, **values: str | None) -> list[int]:
        """No word holds a space, so none can pass for a facet."""
        return self.terms(f"{name} {value}" for name, value in values.items() if value)

    def clues(self, runs: Sequence[str], is_title: bool = False) -> bytes:
        hashes = pairwise(map(self.term, runs))
        clues = {(one * 3 + other) % _CLUES for one, other in hashes}
        if is_title:
            clues.update(*map(self._beginnings, runs))
        return _packed(clues)

    def clue_to_beginning(self, beginning: str) -> bytes:
        return _packed([self._hash(beginning) % _CLUES])

    def _clues_to_beginnings(self, run: str) -> list[int]:
        return [self._hash(beginning) % _CLUES for beginning in beginnings_of(run)]

    def _hash(self, term: str) -> int:
        # Two words may share one. That costs a look, since each result is checked against its text.
        digest = blake2b(term.encode(), key=self._secret, digest_size=4).digest()
        return int.from_bytes(digest, signed=True)


_hasher_with = lru_cache(maxsize=4)(Hasher)


def hasher_of(keyring: Keyring, org: str) -> Hasher:
    return _hasher_with(keyring.installation_key.fingerprint(f"search {org}".encode()))


def _packed(clues: Collection[int]) -> bytes:
    """Sorted, so that they do not tell the order of the words."""
    return struct.pack(f">{len(clues)}H", *sorted(clues))
