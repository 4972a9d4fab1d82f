"""Failures that are the installation's and will pass. Work waits them out; a request gets a 503."""

import errno

import psycopg

from domain.errors import Unavailable

DISK_FULL = "The server's disk is full; try again once its operator has made room"


def as_outage(error: Exception) -> Unavailable | None:
    if isinstance(error, Unavailable):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Unavailable(DISK_FULL)
    if isinstance(error, psycopg.errors.DiskFull):
        return Unavailable(DISK_FULL)
    # A value too large for its index is reported as an operational error, but will not pass.
    if isinstance(error, psycopg.errors.ProgramLimitExceeded):
        return None
    if isinstance(error, psycopg.OperationalError):
        return Unavailable("The database is not answering; try again")
    return None


def raise_if_outage(error: Exception) -> None:
    if outage := as_outage(error):
        raise outage from (None if outage is error else error)
