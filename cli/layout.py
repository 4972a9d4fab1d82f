"""What a feature tells the command line about showing its objects and naming its verbs."""

from typing import NamedTuple


class Layout(NamedTuple):
    kind: type
    # Its fields in a list.
    columns: tuple[str, ...]
    # What a command prints when it answers with one.
    done: str


def full_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"


class Group(NamedTuple):
    """A verb that only holds others, such as `project member`."""

    path: str
    help: str
