"""Help pages and usage errors. Neither is made, nor are the examples read, until it is printed."""

import re
import sys
from argparse import SUPPRESS, Action, ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from cli.index import load_index
from client.terminal import inert

WRONG_USAGE = 2
MOST_EXAMPLES = 6

# The top level's commands, in the order shown. Any other is listed under "More".
SECTIONS = {
    "Daily work": "inbox issue repo ci chat doc search tui",
    "Signing in": "auth context account token ssh-key doctor",
    "The team": "project user sla webhook audit privacy",
    "Agents": "agent tool mcp automation connection observe queue skills skill",
    "Agents for your own front end": "wedge task schedule case record",
    "Scripting": "api watch ref completion",
    "Running an installation": "up demo admin backup restore projection runner serve migrate",
}
# What people type who know `gh`, or another of these groups, and the verbs that may be meant.
_OTHER_WORDS = (
    {"view", "show", "get", "status"},
    {"create", "add", "open", "new", "start"},
    {"delete", "remove", "rm", "revoke"},
    {"list", "ls"},
    {"edit", "update"},
)


class Parser(ArgumentParser):
    """For a verb, a group of verbs, or the whole program."""

    @property
    def path(self) -> str:
        return self.prog.removeprefix("myelin").strip()

    def format_usage(self) -> str:
        if commands_in(self.path):
            return f"usage: {self.prog} COMMAND [options]\n"
        return f"usage: {' '.join([self.prog, *self._synopsis()])}\n"

    def format_help(self) -> str:
        formatter = self._get_formatter()
        for group in self._action_groups:
            if group.title != "commands":
                formatter.start_section((group.title or "").capitalize())
                formatter.add_arguments(group._group_actions)
                formatter.end_section()
        formatter.add_text(self.epilog)
        examples = _section("Examples", examples_of(self.path))
        parts = (self.description, self.format_usage(), *self._lists(), formatter.format_help())
        return "\n\n".join(part.rstrip() for part in (*parts, examples) if part) + "\n"

    def error(self, message: str) -> NoReturn:
        is_group = bool(commands_in(self.path))
        if is_group and message.endswith("required: COMMAND"):
            self.print_help(sys.stderr)
            self.exit(WRONG_USAGE)
        shown = [] if is_group else [f"for example: {each}" for each in examples_of(self.path)[:1]]
        lines = [self.format_usage().rstrip(), *shown, f"`{self.prog} --help` says more."]
        self.exit(WRONG_USAGE, inert("\n".join([f"myelin: {message}", "", *lines, ""])))

    def _check_value(self, action: Action, value: str) -> None:
        # argparse's own message lists all the commands, and no likely one.
        if action.metavar == "COMMAND" and action.choices and value not in action.choices:
            meant = " or ".join(f"`myelin {path}`" for path in _likely_verbs(self.path, value))
            guess = f". Did you mean {meant}?" if meant else ""
            self.error(f"`{self.prog} {value}` is not a command{guess}")
        super()._check_value(action, value)

    def refuse_unknown(self, words: list[str]) -> NoReturn:
        from difflib import get_close_matches

        option = next((word.partition("=")[0] for word in words if word.startswith("-")), None)
        if option is None:
            self.error(f"too many arguments: {' '.join(words)}. Put quotes around text with spaces")
        meant = get_close_matches(option, self._option_string_actions, n=1, cutoff=0.75)
        self.error(f"there is no option {option}" + "".join(f". Did you mean {m}?" for m in meant))

    def _synopsis(self) -> list[str]:
        """What must be typed, since the options are listed below."""
        shown = [action for action in self._actions if action.help != SUPPRESS]
        arguments = [_placeholder(action) for action in shown if not action.option_strings]
        required = [
            f"{action.option_strings[-1]} {_placeholder(action)}"
            for action in shown
            if action.option_strings and action.required
        ]
        return [*arguments, *required, "[options]"]

    def _lists(self) -> list[str]:
        commands = commands_in(self.path)
        width = max(map(len, commands), default=0)
        sections = {} if self.path else {title: s.split() for title, s in SECTIONS.items()}
        placed = {name for names in sections.values() for name in names}
        sections["Commands" if self.path else "More"] = sorted(commands.keys() - placed)
        return [
            _section(title, (f"{name:{width}}  {commands[name]}" for name in names))
            for title, names in sections.items()
            if commands
        ]


def commands_in(group: str) -> dict[str, str]:
    """The verbs and groups directly beneath it, with their help. A verb has none."""
    index, prefix = load_index(), f"{group} ".lstrip()
    below = (path.removeprefix(prefix) for path in index.verbs if path.startswith(prefix))
    names = sorted({rest.partition(" ")[0] for rest in below})
    return {
        name: index.groups.get(prefix + name) or index.verbs[prefix + name][0] for name in names
    }


def examples_of(path: str) -> list[str]:
    """The first lines of examples.txt that use the verb, or any verb of the group."""
    lines = Path(__file__).with_name("examples.txt").read_text("utf-8").splitlines()
    uses = re.compile(rf"\bmyelin( --(edge|profile) \S+)* {path}" + r"(?![\w-])" * bool(path))
    return [line for line in lines if not line.startswith("#") and uses.search(line)][
        :MOST_EXAMPLES
    ]


def _section(title: str, lines: Iterable[str]) -> str:
    text = "".join(f"\n  {line}" for line in lines)
    return text and f"{title}:{text}"


def _placeholder(action: Action) -> str:
    name = str(action.metavar or action.dest.upper()) + "..." * (action.nargs in ("*", "+"))
    is_optional = action.nargs in ("?", "*") or (action.nargs == "+" and not action.required)
    return f"[{name}]" if is_optional and not name.startswith("[") else name


def _likely_verbs(group: str, word: str) -> list[str]:
    from difflib import get_close_matches

    index, names, word = load_index(), commands_in(group), word.lower()
    alike = [name for words in _OTHER_WORDS if word in words for name in names if name in words]
    elsewhere = [
        path
        for path in (*index.groups, *index.verbs)
        if path.startswith(group) and path.endswith(f" {word}")
    ]
    close = get_close_matches(word, names, n=2, cutoff=0.7)
    if elsewhere and not alike and len(elsewhere) <= 2:
        return elsewhere
    return [f"{group} {name}".lstrip() for name in alike or close]
