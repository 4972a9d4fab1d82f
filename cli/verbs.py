"""The tree of verbs, such as `project member add`, and the options that many of them take."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any

Run = Callable[[Namespace], None]


class Verbs:
    def __init__(self, root: ArgumentParser, groups: dict[str, str], typed: Sequence[str]) -> None:
        self._typed = set(typed)
        self._groups = groups
        self.added: set[str] = set()
        self._choices: dict[str, Any] = {"": _choices_of(root)}

    def add(self, path: str, description: str, run: Run) -> ArgumentParser:
        parser = self._parser(path, description)
        parser.set_defaults(run_verb=run)
        self.added.add(path)
        return parser

    def add_client(self, path: str, description: str, run: Run) -> ArgumentParser:
        """A verb that takes the options for reaching an Edge."""
        parser = self.add(path, description, run)
        if self.may_run(path):
            add_client_options(parser)
        return parser

    def may_run(self, path: str) -> bool:
        """Options are slow to declare, so only a verb whose words were typed needs its own."""
        return self._typed.issuperset(path.split())

    def _parser(self, path: str, description: str) -> ArgumentParser:
        group, _, name = path.rpartition(" ")
        if group not in self._choices:
            group_parser = self._parser(group, self._groups[group])
            if self.may_run(group):
                add_client_options(group_parser, hidden=True)
            self._choices[group] = _choices_of(group_parser)
        parser: ArgumentParser = self._choices[group].add_parser(
            name, help=description, description=description, allow_abbrev=False
        )
        return parser


def _choices_of(parser: ArgumentParser) -> Any:
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def add_client_options(parser: ArgumentParser, hidden: bool = False) -> None:
    """They may stand before or after the verb. With no default, neither place undoes the other."""

    def option(flag: str, description: str, **more: Any) -> None:
        parser.add_argument(
            flag, help=SUPPRESS if hidden else description, default=SUPPRESS, **more
        )

    option("--json", "Print the API's response", action="store_true")
    option("--project", "The project's prefix or id (MYELIN_PROJECT)", metavar="PROJECT")
    option("--idempotency-key", "Repeat it to retry a change safely", metavar="KEY")
    option("--profile", "The saved profile to use (MYELIN_PROFILE)", metavar="NAME")
    option("--edge", "The server's address (MYELIN_EDGE)", metavar="URL")
