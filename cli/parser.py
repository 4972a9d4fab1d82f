"""The parser for one command line. Only the groups and the verb that were typed are filled in."""

from argparse import SUPPRESS, Action, ArgumentParser
from collections.abc import Sequence
from importlib import import_module

from cli.index import Index, load_index
from cli.verbs import Verbs, add_client_options


class _PrintVersion(Action):
    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        # Slow to import, which argparse's own action would make every command pay for.
        from importlib.metadata import version

        print(f"myelin {version('myelin')}")
        parser.exit()


def build_parser(typed: Sequence[str]) -> ArgumentParser:
    root = ArgumentParser(
        prog="myelin",
        description="A self-hosted home for a team's code, issues, CI, chat, pages and agents.",
        epilog="Start a server with `myelin up`. To use one: `myelin --edge URL auth login`.",
        allow_abbrev=False,
    )
    add_client_options(root)
    root.add_argument("--data", default=SUPPRESS, help=SUPPRESS)
    root.add_argument("--version", action=_PrintVersion, nargs=0, help="Print the version")
    _add_commands(root, "", load_index(), set(typed))
    return root


def _add_commands(group: ArgumentParser, prefix: str, index: Index, typed: set[str]) -> None:
    choices = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    below = (path.removeprefix(prefix) for path in index.verbs if path.startswith(prefix))
    for name in sorted({rest.partition(" ")[0] for rest in below}):
        path = prefix + name
        words, module = index.verbs.get(path) or (index.groups[path], "")
        parser = choices.add_parser(name, help=words, description=words, allow_abbrev=False)
        if name in typed and module:
            _fill_in(parser, path, module)
        elif name in typed:
            add_client_options(parser, hidden=True)
            _add_commands(parser, f"{path} ", index, typed)


def _fill_in(parser: ArgumentParser, path: str, module_name: str) -> None:
    module, verbs = import_module(module_name), Verbs(path, parser)
    if module_name.startswith("cli."):
        module.add_verbs(verbs)
    else:
        from cli.derived import add_declared_verbs

        add_declared_verbs(verbs, module)
