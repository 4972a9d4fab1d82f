"""The times that an organisation's log was brought back from a backup."""

from domain.events import Event, Record, StreamKind


class InstallationRestored(Event, frozen=True, tag="installation.backup.restored"):
    snapshot: str


def evolve(_: int, __: InstallationRestored, record: Record) -> int:
    return record.position


# The position of the last restore.
RESTORES = StreamKind[int]("restores", InstallationRestored, 0, evolve, last_wins=True)
