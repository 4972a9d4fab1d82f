"""`myelin backup`: the log as of one instant, then the blobs and keys that it names."""

import gzip
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import psycopg

from deploy.backup.destination import (
    BLOB_LIST,
    FORMAT,
    MANIFEST,
    Destination,
    Manifest,
    Progress,
    digest_of,
)
from deploy.backup.dump import Connection, dump_table, tables_to_dump
from runners.sweeper import SWEEPER
from store import duties, key_mirrors
from store.blobs import shelf_name
from store.key_mirrors import Mirror
from store.master_key import MASTER_KEY_FILE, generated_key_path
from store.migrate import applied_migrations
from store.settings import Settings, SetupError
from store.shelves import (
    DRAFT_PREFIX,
    STAMP,
    blob_shelf,
    keyring_shelf,
    make_directory,
    put_bytes,
    replacing,
    sync_directory,
)

_NAME_FORMAT = "%Y-%m-%dT%H-%M-%SZ"


class Taken(msgspec.Struct):
    snapshot: str
    events: int
    blobs: int
    new_blobs: int
    new_blob_bytes: int
    has_master_key: bool
    # Erased in the destination, as by a restored copy of the installation, but in use here.
    keys_left_out: int
    removed: list[str]


def back_up(settings: Settings, root: Path, keep: int | None, progress: Progress) -> Taken:
    if root.is_relative_to(settings.data_dir):
        raise SetupError("A backup must be outside the data directory")
    if blocker := next((path for path in (root, *root.parents) if path.is_file()), None):
        raise SetupError(f"{blocker} is not a directory")
    make_directory(root)
    destination = Destination(root)
    with destination.locked(to_write=True):
        try:
            with psycopg.connect(settings.database_url, autocommit=True) as connection:
                taken = _Backup(settings, connection, destination, progress).take()
        except (OSError, psycopg.Error) as error:
            reason = str(error).splitlines()[0]
            raise SetupError(f"The backup failed, and earlier ones are whole: {reason}") from None
        taken.removed = destination.prune(keep) if keep else []
    return taken


def forget_backups(settings: Settings, root: Path) -> None:
    keyring = keyring_shelf(settings)
    known = [mirror.destination for mirror in key_mirrors.known_mirrors(keyring)]
    if str(root) not in known:
        raise SetupError(f"{root} is not among the known backups: {', '.join(known) or 'none'}")
    key_mirrors.forget(keyring, str(root))


class _Backup:
    def __init__(
        self, settings: Settings, connection: Connection, into: Destination, progress: Progress
    ) -> None:
        self._settings = settings
        self._connection = connection
        self._destination = into
        self._progress = progress
        self._blobs: list[str] = []
        self._new_sizes: list[int] = []

    def take(self) -> Taken:
        destination = self._destination
        identity = self._connection.execute(
            "SELECT id::text, master_key_check FROM log.installation"
        ).fetchone()
        if identity is None:
            raise SetupError("There is nothing to back up before the first `myelin up`")
        destination.claim(identity[0])
        destination.sweep_drafts()
        mirror = Mirror(str(destination.root), identity[0])
        # First, so that a backup which then fails has still caught up with every erasure.
        with mirror.locked() as shelf:
            key_mirrors.merge_markers(keyring_shelf(self._settings), shelf)
        name = self._new_name()
        draft = destination.snapshots / f"{DRAFT_PREFIX}{name}"
        make_directory(draft)
        try:
            manifest, keys_left_out = self._fill(draft, mirror, identity[1])
            draft.rename(destination.snapshots / name)
        except BaseException:
            shutil.rmtree(draft, ignore_errors=True)
            raise
        sync_directory(destination.snapshots)
        return Taken(
            snapshot=name,
            events=sum(manifest.heads.values()),
            blobs=len(self._blobs),
            new_blobs=len(self._new_sizes),
            new_blob_bytes=sum(self._new_sizes),
            has_master_key=not self._settings.master_key,
            keys_left_out=keys_left_out,
            removed=[],
        )

    def _new_name(self) -> str:
        while (name := datetime.now(UTC).strftime(_NAME_FORMAT)) in self._destination.names():
            time.sleep(0.1)
        return name

    def _fill(self, draft: Path, mirror: Mirror, check: bytes) -> tuple[Manifest, int]:
        connection, held = self._connection, self._destination.blobs.sizes()
        # So no blob that the snapshot names is deleted before it is copied.
        duties.occupy(connection, SWEEPER)
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        with connection.transaction():
            connection.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            created_at, migrations = datetime.now(UTC), applied_migrations(connection)
            heads = dict(connection.execute("SELECT name, position FROM log.heads").fetchall())
            tables = tables_to_dump(connection)
            for done, table in enumerate(tables, 1):
                dump_table(connection, table, draft)
                self._progress(f"Log: {done} of {len(tables)} tables", done, len(tables))
            self._copy_small_blobs(held)
        # A blob or key is durable before any event names it, so what is there now is enough.
        self._copy_large_blobs(held)
        connection.execute("SELECT 'the sweeper is still held off'")
        with replacing(draft / BLOB_LIST) as file:
            file.write(gzip.compress("".join(f"{name}\n" for name in self._blobs).encode()))
        keys_left_out = self._merge_keys(mirror)

        files = {path.name: digest_of(path) for path in draft.iterdir()}
        manifest = Manifest(
            FORMAT, mirror.installation, check, created_at, migrations, heads, tables, files
        )
        with replacing(draft / MANIFEST) as file:
            file.write(msgspec.json.format(msgspec.json.encode(manifest)))
        return manifest, keys_left_out

    def _copy_small_blobs(self, held: dict[str, int]) -> None:
        execute, lacking = self._connection.execute, []
        for org, identity, size in execute("SELECT org, id, octet_length(content) FROM log.blobs"):
            self._blobs.append(shelf_name(org, identity))
            if held.get(self._blobs[-1]) != size:
                lacking.append((org, identity))
        for done, blob in enumerate(lacking, 1):
            statement = "SELECT content FROM log.blobs WHERE org = %s AND id = %s"
            ((content,),) = execute(statement, blob, binary=True).fetchall()
            put_bytes(self._destination.blobs, shelf_name(*blob), content)
            self._new_sizes.append(len(content))
            self._progress(f"Small blobs: {done:,} of {len(lacking):,}", done, len(lacking))

    def _copy_large_blobs(self, held: dict[str, int]) -> None:
        shelf = blob_shelf(self._settings)
        sizes = shelf.sizes()
        sizes.pop(STAMP, None)
        lacking = [name for name, size in sizes.items() if held.get(name) != size]
        for done, name in enumerate(lacking, 1):
            path = self._destination.blob_directory / name
            with replacing(path) as file:
                is_there = shelf.get(name, file)
            if is_there:
                self._new_sizes.append(sizes[name])
            else:
                # No event named it: the command that stored it was refused.
                path.unlink()
                del sizes[name]
            self._progress(f"Large blobs: {done:,} of {len(lacking):,}", done, len(lacking))
        self._blobs += sizes

    def _merge_keys(self, mirror: Mirror) -> int:
        keyring = keyring_shelf(self._settings)
        key_mirrors.remember(keyring, mirror)
        with mirror.locked() as shelf:
            left_out = key_mirrors.merge_keys(keyring, shelf)
            if not self._settings.master_key:
                put_bytes(shelf, MASTER_KEY_FILE, generated_key_path(self._settings).read_bytes())
        return len(left_out)
