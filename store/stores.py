"""Everything that a process keeps state in, opened together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from store.bell import Bell
from store.blobs import Blobs
from store.database import Database
from store.git.cache import RepositoryCache
from store.git.program import Git
from store.keyring import Keyring
from store.master_key import load_master_key
from store.settings import Settings
from store.shelves import blob_shelf, keyring_shelf


@dataclass(frozen=True)
class Stores:
    settings: Settings
    database: Database
    keyring: Keyring
    blobs: Blobs
    git: Git
    repositories: RepositoryCache
    # It rings only in a process that runs its `listen`.
    bell: Bell = field(default_factory=Bell)


@asynccontextmanager
async def open_stores(
    settings: Settings, cache: str = "git", process: str = "operator"
) -> AsyncIterator[Stores]:
    """Each kind of process that reads repositories names a cache of its own."""
    data = settings.data_dir
    async with Database(
        settings.database_url, settings.database_max_connections, process
    ) as database:
        master_key = await load_master_key(settings, database)
        keyring = Keyring(keyring_shelf(settings), master_key)
        blobs = Blobs(database, blob_shelf(settings))
        git = Git(settings.git)
        repositories = RepositoryCache(data / "cache" / cache, git, blobs)
        yield Stores(settings, database, keyring, blobs, git, repositories)
