"""How a verb that needs no sign-in finds its installation."""

import os
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from cli.verbs import Verbs
from domain.errors import Refusal

Operate = Callable[[Path, Namespace], None]


def add_operator_verb(verbs: Verbs, path: str, description: str, run: Operate) -> ArgumentParser:
    parser = verbs.add(path, description, lambda arguments: _run(run, arguments))
    where = "The installation's directory (MYELIN_DATA; default: ~/.local/share/myelin)"
    parser.add_argument("--data", metavar="DIR", default=SUPPRESS, help=where)
    return parser


def _run(run: Operate, arguments: Namespace) -> None:
    from store.settings import SetupError

    share = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    data = getattr(arguments, "data", None) or os.environ.get("MYELIN_DATA") or share / "myelin"
    try:
        run(Path(data).expanduser().resolve(), arguments)
    except BrokenPipeError:
        raise
    except (SetupError, OSError) as error:
        raise Refusal(str(error)) from None
