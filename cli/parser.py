"""The parser for one command line. Only the groups and the verb that were typed are filled in."""

from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module

from cli.help import Parser, commands_in
from cli.index import load_index
from cli.verbs import Verbs, add_client_options


class _PrintVersion(Action):
    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        # Slow to import, which argparse's own action would make every command pay for.
        from importlib.metadata import version

        print(f"myelin {version('myelin')}")
        parser.exit()


def parse(typed: Sequence[str]) -> Namespace:
    """Exits after printing help, or a usage error."""
    if typed and typed[0] == "help":
        typed = [*typed[1:], "--help"]
    parser = build_parser(typed)
    arguments, unknown = parser.parse_known_args(typed)
    if hasattr(arguments, "passed_on") and "--" in typed:
        # It is another program's. argparse would drop a second `--`, and refuse it after an option.
        end = typed.index("--")
        arguments, unknown = parser.parse_known_args(typed[:end])
        arguments.passed_on = list(typed[end + 1 :])
    if unknown:
        arguments.verb_parser.refuse_unknown(unknown)
    if hasattr(arguments, "settle"):
        arguments.settle(arguments)
    return arguments


def build_parser(typed: Sequence[str]) -> Parser:
    root = Parser(
        prog="myelin",
        description="A self-hosted home for a team's code, issues, CI, chat, pages and agents.",
        epilog="`myelin COMMAND --help` has a command's options, and examples.",
        allow_abbrev=False,
    )
    add_client_options(root)
    root.add_argument("--data", default=SUPPRESS, help=SUPPRESS)
    root.add_argument("--version", action=_PrintVersion, nargs=0, help="Print the version")
    _add_commands(root, set(typed))
    return root


def _add_commands(group: Parser, typed: set[str]) -> None:
    choices = group.add_subparsers(
        title="commands", metavar="COMMAND", required=True, prog=group.prog
    )
    for name, words in commands_in(group.path).items():
        parser = choices.add_parser(
            name, help=words, description=words, allow_abbrev=False, add_help=name in typed
        )
        if name not in typed:
            continue
        if verb := load_index().verbs.get(parser.path):
            parser.set_defaults(verb_parser=parser)
            _fill_in(parser, parser.path, verb[1])
        else:
            add_client_options(parser, hidden=True)
            _add_commands(parser, typed)


def _fill_in(parser: ArgumentParser, path: str, module_name: str) -> None:
    module, verbs = import_module(module_name), Verbs(path, parser)
    if module_name.startswith("cli."):
        module.add_verbs(verbs)
    else:
        from cli.derived import add_declared_verbs

        add_declared_verbs(verbs, module)
