"""The search index: keyed hashes of terms, in tables that neither the WAL nor a crash keeps."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from hashlib import blake2b, sha256
from itertools import pairwise

from projections.projection import make_read_schema
from store.database import Held, Reader
from store.keyring import Keyring

SEARCH = "search"
# A search that finds the index behind says so here, so that it need not wait for the next round.
WANTED_CHANNEL = "myelin_search_wanted"

# Raise it when terms are made in another way, or a source's `changes` means something else.
_REVISION = 2
# The checkpoints are unlogged too: a crash empties both tables, and indexing starts afresh.
_TABLES = """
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
        -- A bit for each two words that stand side by side, to rule out most texts for a phrase.
        title_pairs bit(512),
        body_pairs bit(512),
        PRIMARY KEY (id, part, kind)
    );
    CREATE INDEX ON search_texts (org, position);
    CREATE INDEX ON search_texts (org, type, position);
    CREATE INDEX ON search_texts USING gin ((facets || title || body))
        WITH (gin_pending_list_limit = 1024)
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

    def __init__(self, keyring: Keyring, org: str) -> None:
        self._hash = _hashing(keyring.installation_key.fingerprint(f"search {org}".encode()))

    def terms(self, terms: Iterable[str]) -> list[int]:
        return list(map(self._hash, terms))

    def pairs(self, *phrases: Iterable[str]) -> str:
        """Of the words that stand side by side in each, as PostgreSQL reads a bit string."""
        bits = 0
        for phrase in phrases:
            for one, other in pairwise(map(self._hash, phrase)):
                bits |= 1 << (one * 3 + other) % 512
        return f"x{bits:0128x}"

    def facets(self, **values: str | None) -> list[int]:
        """No word holds a space, so none can pass for a facet."""
        return self.terms(f"{name} {value}" for name, value in values.items() if value)


@lru_cache(maxsize=4)
def _hashing(secret: bytes) -> Callable[[str], int]:
    @lru_cache(maxsize=30_000)
    def hash_of(term: str) -> int:
        # Two words may share one. That costs a look, since each result is checked against its text.
        digest = blake2b(term.encode(), key=secret, digest_size=4).digest()
        return int.from_bytes(digest, signed=True)

    return hash_of
