"""Finds the `myelin` commands in a line of shell, so that they can be parsed without running."""

import re
import shlex

from cli.parser import build_parser

_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)")


def commands_in_line(line):
    """The arguments of each, also inside `$(…)`, in a pipeline or after another program."""
    commands = [each for inner in _SUBSTITUTION.findall(line) for each in commands_in_line(inner)]
    words = shlex.shlex(_SUBSTITUTION.sub("output", line), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    command, before = None, []
    for word in words:
        if word and set(word) <= set(words.punctuation_chars):
            command, before = None, []
        elif command is not None:
            command.append(word)
        elif word.rpartition("/")[2] == "myelin" and _leads_to_a_program(before):
            commands.append(command := [])
        else:
            before.append(word)
    return commands


def verb_parser(path):
    parser = build_parser(path.split())
    for word in path.split():
        parser = parser._subparsers._group_actions[0].choices[word]
    return parser


def _leads_to_a_program(words):
    """Elsewhere `myelin` may be the name of a remote, a user or a service."""
    return (
        all("=" in word or word in ("sudo", "exec", "env") for word in words) or words[-1] == "--"
    )
