"""The log's tables, to and from files in PostgreSQL's COPY text format."""

import gzip
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql

from deploy.backup.destination import table_file
from store.shelves import replacing

Connection = psycopg.Connection[Any]

CHUNK_BYTES = 1 << 20


def tables_to_dump(connection: Connection) -> list[str]:
    """Read models are made again from these. Blobs are shared between snapshots."""
    listed = connection.execute(
        "SELECT tablename FROM pg_tables WHERE schemaname = 'log'"
        " AND tablename NOT IN ('blobs', 'migrations') ORDER BY tablename"
    )
    return [name for (name,) in listed]


def dump_table(connection: Connection, table: str, directory: Path) -> None:
    statement = sql.SQL("COPY {} TO STDOUT").format(sql.Identifier("log", table))
    with (
        replacing(directory / table_file(table)) as file,
        # Much of it is ciphertext, on which more effort is wasted.
        gzip.GzipFile(fileobj=file, mode="wb", compresslevel=1) as packed,
        connection.cursor().copy(statement) as rows,
    ):
        packed.writelines(rows)


def load_table(connection: Connection, table: str, directory: Path) -> None:
    statement = sql.SQL("COPY {} FROM STDIN").format(sql.Identifier("log", table))
    with (
        gzip.open(directory / table_file(table)) as packed,
        connection.cursor().copy(statement) as rows,
    ):
        while chunk := packed.read(CHUNK_BYTES):
            rows.write(chunk)
    connection.execute(sql.SQL("ANALYZE {}").format(sql.Identifier("log", table)))
