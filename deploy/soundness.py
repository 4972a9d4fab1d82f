"""Refuses a start that would lose data, or split it between places."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import psycopg

from store.database import CONNECT_SECONDS
from store.migrate import applied_migrations, pending_migrations
from store.settings import Settings, SetupError
from store.shelves import STAMP, Shelf, checking_bucket, get_bytes, open_shelf, put_bytes

Connection = psycopg.Connection[Any]

_MIGRATE_FIRST = "The database is not set up yet; run `myelin migrate`"


def require_current_schema(settings: Settings) -> None:
    with _connected(settings) as connection:
        if not applied_migrations(connection):
            raise SetupError(_MIGRATE_FIRST)
        if pending_migrations(connection):
            raise SetupError(
                "The database is of an older Myelin; stop every process and run `myelin migrate`"
            )


def require_finished_restore(settings: Settings) -> None:
    with _connected(settings) as connection:
        if connection.execute("SELECT FROM feed.unfinished_restore").rowcount:
            raise SetupError(
                "A restore into this database has not finished; wait for it, or run "
                "`myelin restore` again as before"
            )


def require_same_places(settings: Settings) -> None:
    """The first call decides where blobs and keys are kept, and stamps both places."""
    with _connected(settings) as connection:
        identity = connection.execute("SELECT id FROM log.installation").fetchone()
        if identity is None:
            raise SetupError(_MIGRATE_FIRST)
        recorded = dict(connection.execute("SELECT shelf, is_bucket FROM feed.places").fetchall())
        if settings.s3_url and settings.s3_url == settings.keyring_url:
            raise SetupError("MYELIN_KEYRING_URL must be another bucket than MYELIN_S3_URL")
        for shelf, variable, url, directory in (
            ("blobs", "MYELIN_S3_URL", settings.s3_url, settings.data_dir / "blobs"),
            ("keys", "MYELIN_KEYRING_URL", settings.keyring_url, settings.data_dir / "keyring"),
        ):
            if recorded.get(shelf) is True and not url:
                raise SetupError(f"This installation keeps its {shelf} in a bucket: set {variable}")
            if recorded.get(shelf) is False and url:
                raise SetupError(
                    f"This installation keeps its {shelf} in a data directory, not at {variable}. "
                    "Move them with `myelin backup` and `myelin restore`"
                )
            place = f"The bucket at {variable}" if url else str(directory)
            with checking_bucket(place) if url else nullcontext():
                wanted, is_first = f"{shelf} of {identity[0]}", shelf not in recorded
                _require_stamp(open_shelf(url, directory), place, wanted, is_first)
            connection.execute(
                "INSERT INTO feed.places VALUES (%s, %s) ON CONFLICT DO NOTHING", [shelf, bool(url)]
            )


def _require_stamp(shelf: Shelf, place: str, wanted: str, is_first: bool) -> None:
    found = get_bytes(shelf, STAMP)
    if found is None and is_first:
        put_bytes(shelf, STAMP, wanted.encode())
    elif found is None:
        raise SetupError(f"{place} must hold the {wanted}, but has no file {STAMP} that says so")
    elif (stamp := found.decode(errors="replace").strip()) != wanted:
        raise SetupError(f"{place} must hold the {wanted}, but holds the {stamp[:60]}")


@contextmanager
def _connected(settings: Settings) -> Iterator[Connection]:
    try:
        with psycopg.connect(settings.database_url, connect_timeout=CONNECT_SECONDS) as connection:
            connection.execute("SET idle_in_transaction_session_timeout = 0")
            yield connection
    except psycopg.Error as error:
        raise SetupError(f"The database cannot be used: {str(error).splitlines()[0]}") from None
