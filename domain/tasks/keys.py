"""Which keys a project has. Each is a token, whose own stream says what it may do."""

from domain.events import Event, StreamKind

MAX_KEYS = 100


class KeysListed(Event, frozen=True, tag="task.key_index.set"):
    ids: tuple[str, ...]


# One stream for each project.
PROJECT_KEYS = StreamKind[tuple[str, ...]](
    "project-keys", KeysListed, (), lambda _, event, __: event.ids, last_wins=True
)
