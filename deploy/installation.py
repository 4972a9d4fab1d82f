"""A data directory: who holds it, and the settings of whatever runs on it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import psycopg

from deploy.embedded.postgres import start_postgres
from deploy.embedded.programs import core_programs
from deploy.supervisor import Supervisor
from store.migrate import migrate
from store.settings import PREFIX, Settings, SetupError, read_settings
from store.shelves import replacing

Environment = dict[str, str]


class InUse(SetupError):
    pass


@contextmanager
def holding(data: Path) -> Iterator[None]:
    """One process at a time supervises a data directory. The lock ends with it, however it ends."""
    if data.exists() and not data.is_dir():
        raise SetupError(f"{data} is not a directory")
    os.umask(0o077)
    (data / "run").mkdir(parents=True, exist_ok=True)
    with (data / "run" / "up.lock").open("a+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise InUse(f"Myelin is already running on {data} (process {lock.read()})") from None
        lock.truncate(0)
        lock.write(str(os.getpid()))
        lock.flush()
        _running_file(data).unlink(missing_ok=True)
        try:
            yield
        finally:
            _running_file(data).unlink(missing_ok=True)


def start_database(supervisor: Supervisor, data: Path) -> Environment:
    """The operator's settings, completed with a migrated database."""
    if restoring_file(data).exists():
        raise SetupError(f"A restore into {data} did not finish; run `myelin restore` again")
    return migrated_in(data, reach_database(supervisor, data))


def operators_environment(data: Path) -> Environment:
    environment = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(PREFIX) and value and name != "MYELIN_TOKEN"
    }
    return environment | {"MYELIN_DATA": str(data), "MYELIN_GIT": str(core_programs() / "git")}


def reach_database(supervisor: Supervisor, data: Path) -> Environment:
    environment = operators_environment(data)
    if "MYELIN_DATABASE_URL" not in environment:
        # Once chosen, the place of the log must not change by a forgotten variable.
        if _external_file(data).exists():
            raise SetupError(f"{data} uses an external database: set MYELIN_DATABASE_URL")
        urls = start_postgres(supervisor, core_programs(), data)
        environment["MYELIN_DATABASE_URL"] = urls.application
        environment["MYELIN_DATABASE_OWNER_URL"] = urls.owner
    return environment


def migrated_in(data: Path, environment: Environment) -> Environment:
    environment = migrated(environment)
    if not (data / "postgres").exists():
        _external_file(data).touch()
    return environment


def migrated(environment: Environment) -> Environment:
    settings = read_settings(environment)
    try:
        migrate(settings.database_url, settings.database_owner_url)
    except psycopg.Error as error:
        raise SetupError(f"The database cannot be used: {str(error).splitlines()[0]}") from None
    return without_owner(environment)


def without_owner(environment: Environment) -> Environment:
    """Only migrations and restores act as the owner."""
    return {name: value for name, value in environment.items() if "DATABASE_OWNER" not in name}


def is_installation(data: Path) -> bool:
    return (data / "postgres").exists() or _external_file(data).exists()


def restoring_file(data: Path) -> Path:
    """It names the snapshot, from the start of a restore until the data is safe to serve."""
    return data / "restoring"


def _external_file(data: Path) -> Path:
    return data / "external-database"


def announce(data: Path, environment: Environment, url: str) -> None:
    """Tells operator commands how to reach the services, and where the Edge was last served."""
    (data / "run" / "url").write_text(url)
    with replacing(_running_file(data)) as file:
        file.write(msgspec.json.encode(environment))


def announced(data: Path) -> Environment | None:
    try:
        return msgspec.json.decode(_running_file(data).read_bytes(), type=Environment)
    except FileNotFoundError:
        return None


def url_of(settings: Settings) -> str:
    """For links that answer no request."""
    return (settings.public_url or (settings.data_dir / "run" / "url").read_text()).rstrip("/")


def _running_file(data: Path) -> Path:
    return data / "run" / "environment.json"
