"""Completion of verbs, options and their choices in a shell."""

import os
from argparse import Namespace

from cli.parser import build_parser
from cli.verbs import Verbs


def add_verbs(verbs: Verbs) -> None:
    parser = verbs.add("completion", "Print what a shell needs to complete commands", _print_script)
    parser.add_argument("shell", choices=["bash", "zsh", "fish"], help="The shell that you use")


def _print_script(arguments: Namespace) -> None:
    from argcomplete.shell_integration import shellcode

    print(shellcode(["myelin"], shell=arguments.shell))


def answer_shell() -> None:
    """Writes the words that may come next where the shell's script reads them, and exits."""
    from argcomplete import autocomplete

    autocomplete(build_parser(os.environ["COMP_LINE"].split()), always_complete_options=False)
