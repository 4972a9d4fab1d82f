"""What a feature declares its verbs to, and the options that many of them take."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

Run = Callable[[Namespace], None]


class Verbs:
    """Notes every verb, such as `project member add`, and fills in the parser of the one wanted."""

    def __init__(self, wanted: str = "", parser: ArgumentParser | None = None) -> None:
        self._wanted, self._parser = wanted, parser
        self.descriptions: dict[str, str] = {}

    def add(self, path: str, description: str, run: Run) -> ArgumentParser:
        self.descriptions[path] = description
        parser = self._parser if self._parser and self.may_run(path) else ArgumentParser(path)
        parser.set_defaults(run_verb=run)
        return parser

    def add_client(self, path: str, description: str, run: Run) -> ArgumentParser:
        """A verb that takes the options for reaching an Edge."""
        parser = self.add(path, description, run)
        if self.may_run(path):
            add_client_options(parser)
        return parser

    def may_run(self, path: str) -> bool:
        """Options are slow to declare, and no other verb needs its own."""
        return path == self._wanted


def add_client_options(parser: ArgumentParser, hidden: bool = False) -> None:
    """They may stand before or after the verb. With no default, neither place undoes the other."""
    shared = parser.add_argument_group("shared options")

    def option(flag: str, description: str, **more: Any) -> None:
        shared.add_argument(
            flag, help=SUPPRESS if hidden else description, default=SUPPRESS, **more
        )

    option("--json", "Print the API's response", action="store_true")
    option("--project", "The project's prefix or id (MYELIN_PROJECT)", metavar="PROJECT")
    option("--idempotency-key", "Repeat it to retry a change safely", metavar="KEY")
    option("--profile", "The saved profile to use (MYELIN_PROFILE)", metavar="NAME")
    option("--edge", "The server's address (MYELIN_EDGE)", metavar="URL")
