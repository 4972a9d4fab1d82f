"""`myelin restore`. Each step may be repeated, so one that was cut short is simply run again."""

import os
from pathlib import Path

import msgspec
import psycopg

from deploy import admin, installation, soundness
from deploy.backup.destination import Destination, Manifest, Progress, digest_of
from deploy.backup.dump import Connection, load_table
from deploy.backup.reopening import reopen
from deploy.logs import configure_logging
from deploy.supervisor import Supervisor
from domain.blobs import Blob
from store import key_mirrors
from store.blobs import LARGEST_IN_DATABASE
from store.key_mirrors import Mirror
from store.master_key import MASTER_KEY_FILE, check_value, generated_key_path
from store.migrate import applied_migrations, apply_migrations, known_migrations
from store.settings import Settings, SetupError, read_settings
from store.shelves import (
    blob_shelf,
    get_bytes,
    keyring_shelf,
    replacing,
    sync_directory,
)


class Restored(msgspec.Struct):
    snapshot: str
    # Each organisation's last position in the snapshot, by its name.
    heads: dict[str, int]
    blobs: int
    damaged_blobs: list[str]
    # They may know of erasures that this one missed.
    unreached_backups: list[str]


def restore(data: Path, root: Path, name: str | None, progress: Progress) -> Restored:
    configure_logging()
    destination = Destination(root)
    if not destination.names():
        raise SetupError(f"{root} holds no complete Myelin backup")
    with destination.locked(to_write=False):
        name = _choose(destination, name or _under_way(data))
        manifest = _checked(destination, name)
        mirror = Mirror(str(root), manifest.installation)
        master_key = _master_key(mirror, manifest)
        _require_room(data, name)
        with installation.holding(data), Supervisor(data) as supervisor:
            with replacing(installation.restoring_file(data)) as file:
                file.write(name.encode())
            environment = installation.reach_database(supervisor, data)
            owners = read_settings(environment)
            try:
                _load_log(owners, destination.snapshots / name, manifest, progress)
                settings = read_settings(installation.migrated_in(data, environment))
                soundness.require_same_places(settings)
                blobs = destination.blobs_of(name)
                damaged = _load_blobs(settings, destination, blobs, progress)
            except psycopg.Error as error:
                raise SetupError(f"The restore failed: {str(error).splitlines()[0]}") from None
            unreached = _load_keys(settings, mirror, master_key)
            admin.with_core(settings, reopen, name, progress)
            with psycopg.connect(settings.database_url) as connection:
                connection.execute("DELETE FROM feed.unfinished_restore")
            installation.restoring_file(data).unlink()
            sync_directory(data)
    return Restored(name, manifest.heads, len(blobs), damaged, unreached)


def _under_way(data: Path) -> str | None:
    marker = installation.restoring_file(data)
    return marker.read_text() if marker.is_file() else None


def _choose(destination: Destination, wanted: str | None) -> str:
    names = destination.names()
    if wanted and wanted not in names:
        raise SetupError(f"There is no snapshot {wanted}; the newest are {', '.join(names[-5:])}")
    return wanted or names[-1]


def _checked(destination: Destination, name: str) -> Manifest:
    manifest = destination.read_manifest(name)
    if not set(manifest.migrations) <= set(known_migrations()):
        raise SetupError(f"A newer Myelin wrote the snapshot {name}; upgrade first")
    for file, digest in manifest.files.items():
        path = destination.snapshots / name / file
        if not path.is_file() or digest_of(path) != digest:
            raise SetupError(
                f"The snapshot {name} is damaged: {file} is missing or has changed. "
                "Choose another with --snapshot"
            )
    return manifest


def _master_key(mirror: Mirror, manifest: Manifest) -> bytes | None:
    """The generated one, or None where the operator supplies it."""
    supplied = os.environ.get("MYELIN_MASTER_KEY")
    stored = None if supplied else get_bytes(mirror.shelf, MASTER_KEY_FILE)
    key = supplied or (stored or b"").decode()
    if not key:
        raise SetupError("This backup holds no master key: set MYELIN_MASTER_KEY")
    if check_value(key) != manifest.master_key_check:
        raise SetupError("The master key is not the one that this backup was written with")
    return stored


def _require_room(data: Path, name: str) -> None:
    if (under_way := _under_way(data)) not in (None, name):
        raise SetupError(f"{data} holds part of the snapshot {under_way}; restore into a new one")
    held = {path.name for path in data.glob("*")} - {"lost+found", "run"}
    if held and not under_way:
        raise SetupError(f"{data} is not empty; restore into a new directory with --data")


def _load_log(settings: Settings, snapshot: Path, manifest: Manifest, progress: Progress) -> None:
    """In one transaction, under the schema that it was dumped from. Migrations do the rest."""
    loaded = settings.data_dir / "run" / "restore-reached-database"
    with psycopg.connect(settings.database_owner_url or settings.database_url) as connection:
        if applied_migrations(connection):
            if loaded.exists() and _installation_in(connection) == manifest.installation:
                return
            raise SetupError("The database at MYELIN_DATABASE_URL holds a log; give an empty one")
        # Only a database that this very restore has found empty is ever taken for its own.
        with replacing(loaded):
            pass
        apply_migrations(connection, manifest.migrations)
        for done, table in enumerate(manifest.tables, 1):
            load_table(connection, table, snapshot)
            progress(f"Log: {done} of {len(manifest.tables)} tables", done, len(manifest.tables))
        apply_migrations(connection, known_migrations())
        # Processes on other machines cannot see the data directory's marker.
        connection.execute("INSERT INTO feed.unfinished_restore VALUES (%s)", [snapshot.name])


def _installation_in(connection: Connection) -> str | None:
    row = connection.execute("SELECT id::text FROM log.installation").fetchone()
    return row[0] if row else None


def _load_blobs(
    settings: Settings, destination: Destination, names: list[str], progress: Progress
) -> list[str]:
    """Gives those that are missing or changed. One bad blob must not cost all the rest."""
    shelf, damaged = blob_shelf(settings), []
    shelved = shelf.sizes()
    with psycopg.connect(settings.database_url) as connection:
        for done, name in enumerate(names, 1):
            path = destination.blob_directory / name
            blob = Blob(path.name, path.stat().st_size if path.is_file() else -1)
            if blob.size > LARGEST_IN_DATABASE and shelved.get(name) == blob.size:
                pass
            elif blob.size < 0 or digest_of(path) != blob.sha256:
                damaged.append(name)
            elif blob.size > LARGEST_IN_DATABASE:
                with path.open("rb") as file:
                    shelf.put(name, file, blob.size)
            else:
                connection.execute(
                    "INSERT INTO log.blobs (org, id, content) VALUES (%s, %s, %b)"
                    " ON CONFLICT DO NOTHING",
                    [name.partition("/")[0], blob.id, path.read_bytes()],
                )
            progress(f"Blobs: {done:,} of {len(names):,}", done, len(names))
    return damaged


def _load_keys(settings: Settings, mirror: Mirror, master_key: bytes | None) -> list[str]:
    keyring = keyring_shelf(settings)
    others = [
        known
        for known in key_mirrors.known_mirrors(mirror.shelf)
        if known.destination != mirror.destination
    ]
    # This backup may have been out of an erasure's reach when another was not.
    for other in others:
        if other.is_reachable():
            key_mirrors.merge_markers(other.shelf, keyring)
    key_mirrors.merge_keys(mirror.shelf, keyring)
    key_mirrors.remember(keyring, mirror)
    if master_key:
        with replacing(generated_key_path(settings)) as file:
            file.write(master_key)
    return [other.destination for other in others if not other.is_reachable()]
