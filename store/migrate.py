"""Brings a database to this release's schema."""

from collections.abc import Collection
from importlib.resources import files
from typing import Any

import psycopg
from psycopg import sql

from store.database import APPLICATION_PREFIX, CONNECT_SECONDS
from store.settings import SetupError

_GRANTS = """
    GRANT USAGE ON SCHEMA log, feed TO {role};
    GRANT SELECT ON ALL TABLES IN SCHEMA log TO {role};
    GRANT INSERT ON log.installation TO {role};
    GRANT INSERT, DELETE ON log.blobs TO {role};
    GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA log TO {role};
    GRANT ALL ON ALL TABLES IN SCHEMA feed TO {role};
    GRANT CREATE ON DATABASE {database} TO {role};
"""


def known_migrations() -> list[str]:
    return sorted(file.name for file in files("migrations").iterdir() if file.name.endswith(".sql"))


def applied_migrations(connection: psycopg.Connection[Any]) -> list[str]:
    if connection.execute("SELECT to_regclass('log.migrations')").fetchone() == (None,):
        return []
    return sorted(name for (name,) in connection.execute("SELECT name FROM log.migrations"))


def pending_migrations(connection: psycopg.Connection[Any]) -> set[str]:
    return _lacking(set(applied_migrations(connection)), known_migrations())


def _lacking(applied: set[str], wanted: Collection[str]) -> set[str]:
    if unknown := applied - set(wanted):
        raise SetupError(f"A newer Myelin wrote this database ({max(unknown)}); upgrade first")
    return set(wanted) - applied


def apply_migrations(connection: psycopg.Connection[Any], wanted: Collection[str]) -> None:
    connection.execute("SELECT pg_advisory_xact_lock(hashtext('myelin migrations'))")
    # Asked first, so that a role with no right to migrate can start on a current database.
    applied = set(applied_migrations(connection))
    if not applied:
        connection.execute("CREATE SCHEMA log")
        connection.execute("CREATE TABLE log.migrations (name text PRIMARY KEY)")
    for name in sorted(_lacking(applied, wanted)):
        connection.execute((files("migrations") / name).read_text())
        connection.execute("INSERT INTO log.migrations VALUES (%s)", [name])


def _require_unused(connection: psycopg.Connection[Any]) -> None:
    """A process of the older release would go on writing in the older form."""
    running = connection.execute(
        "SELECT DISTINCT application_name FROM pg_stat_activity"
        " WHERE datname = current_database() AND application_name = ANY(%s) ORDER BY 1",
        [[APPLICATION_PREFIX + process for process in ("edge", "projector", "runner")]],
    ).fetchall()
    if running:
        names = ", ".join(name for (name,) in running)
        raise SetupError(f"Stop every process before migrating; still connected: {names}")


def migrate(application_url: str, owner_url: str | None) -> None:
    with psycopg.connect(
        owner_url or application_url, connect_timeout=CONNECT_SECONDS
    ) as connection:
        if pending_migrations(connection):
            _require_unused(connection)
        apply_migrations(connection, known_migrations())
        if owner_url:
            with psycopg.connect(application_url) as application:
                role = sql.Identifier(application.info.user)
            database = sql.Identifier(connection.info.dbname)
            connection.execute(sql.SQL(_GRANTS).format(role=role, database=database))
