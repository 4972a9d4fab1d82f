"""Brings a database to this release's schema."""

from collections.abc import Collection
from importlib.resources import files
from typing import Any

import psycopg
from psycopg import sql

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


def apply_migrations(connection: psycopg.Connection[Any], wanted: Collection[str]) -> None:
    connection.execute("SELECT pg_advisory_xact_lock(hashtext('myelin migrations'))")
    # Asked first, so that a role with no right to migrate can start on a current database.
    applied = set(applied_migrations(connection))
    if not applied:
        connection.execute("CREATE SCHEMA log")
        connection.execute("CREATE TABLE log.migrations (name text PRIMARY KEY)")
    if unknown := applied - set(wanted):
        raise SetupError(f"A newer Myelin wrote this database ({max(unknown)}); upgrade first")
    for name in sorted(set(wanted) - applied):
        connection.execute((files("migrations") / name).read_text())
        connection.execute("INSERT INTO log.migrations VALUES (%s)", [name])


def migrate(application_url: str, owner_url: str | None) -> None:
    with psycopg.connect(owner_url or application_url) as connection:
        apply_migrations(connection, known_migrations())
        if owner_url:
            with psycopg.connect(application_url) as application:
                role = sql.Identifier(application.info.user)
            database = sql.Identifier(connection.info.dbname)
            connection.execute(sql.SQL(_GRANTS).format(role=role, database=database))
