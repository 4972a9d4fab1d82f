"""The rules that pick, from a session, what may be worth a skill. A person or agent judges them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import get_args

from domain.skills.library import Rule
from domain.skills.operations import Finding
from domain.skills.scrubbing import scrub
from domain.skills.transcripts import Step, Turn

STEPS_IN_A_SEQUENCE = 3
# How far after a failure its fix is looked for, and how many steps an excerpt lists.
MAX_STEPS = 12
MAX_FOR_EACH_RULE = 25

_TITLE_LENGTH, _STEP_LENGTH, _WORDS_LENGTH = 100, 200, 600
_ONLY_LOOKS = re.compile(
    r"(?:ls|cat|head|tail|grep|rg|find|pwd|wc|which|tree|cd|echo|sleep|sed -n|"
    r"git (?:status|log|diff|show|branch|blame))(?:\s|$)"
)
_NEXT_COMMAND = re.compile(r"&&|;\s|\n")
_WRITES = re.compile(r"\s>>?\s*(?!/dev/null)[^\s&]|\|\s*(?:sudo|tee|xargs|sh|bash)\b|\s-delete\b")
# What follows one of these is the program.
_RUNNER = re.compile(r"(?:(?:\w+ (?:run|exec)|npx|\S*python[\d.]* -m) )*")
_PREAMBLE = re.compile(r"(?:cd \S+\s*(?:&&|;)\s*|[A-Za-z_]\w*=\S*\s+|sudo\s+)*")
_CORRECTS = re.compile(
    r"^(?:no[,.!]|nope\b|wrong\b|stop\b|wait[,.!]|actually\b|don['\u2019]?t\b|do not\b|never\b)|"
    r"\b(?:that['\u2019]?s (?:wrong|not right|not what)|that is (?:wrong|not)|instead\b|"
    r"you should(?:n['\u2019]?t| not)? have|i (?:said|told you|meant))",
    re.IGNORECASE,
)
_HIGH_STAKES = re.compile(
    r"\b(?:prod|production|irreversible|outage|incident|data loss|force[- ]push|"
    r"drop (?:table|database)|"
    r"rotat\w+ (?:\w+ ){0,3}(?:keys?|secrets?|credentials?|tokens?|cert\w*)|key rotation|"
    r"can(?:not|['\u2019]?t) be undone)\b",
    re.IGNORECASE,
)


def find_worth_reviewing(turns: Iterable[Turn]) -> list[Finding]:
    found: dict[Rule, dict[Finding, None]] = {rule: {} for rule in get_args(Rule)}

    def keep(rule: Rule, drafts: Iterator[tuple[str, list[str]]]) -> None:
        for title, lines in islice(drafts, MAX_FOR_EACH_RULE - len(found[rule])):
            found[rule][Finding(rule, _cut(title, _TITLE_LENGTH), "\n".join(lines))] = None

    before = Turn()
    for turn in turns:
        keep("error-and-fix", _fixes(turn.steps))
        if before.steps and _CORRECTS.search(turn.said[:_WORDS_LENGTH]):
            keep("correction", _correction(before, turn))
        elif _HIGH_STAKES.search(turn.said):
            keep("high-stakes", _procedure(turn, least_commands=0))
        else:
            keep("sequence", _procedure(turn, STEPS_IN_A_SEQUENCE))
        before = turn
    return [finding for findings in found.values() for finding in findings]


def _cut(text: str, length: int) -> str:
    """To one line. Every text is scrubbed whole before it is cut."""
    line = " ".join(
        "".join(c if c.isprintable() else " " for c in scrub(text)[: length * 4]).split()
    )
    return (line if len(line) <= length else f"{line[: length - 1]}…") or "…"


def _ends_of(error: str) -> str:
    """A compiler names the cause first, and a traceback last."""
    words, half = " ".join(scrub(error).split()), _WORDS_LENGTH // 2
    ends = words if len(words) <= _WORDS_LENGTH else f"{words[:half]} … {words[3 - half :]}"
    return _cut(ends, _WORDS_LENGTH)


def _listed(steps: Sequence[Step]) -> list[str]:
    lines = [
        f"{'$' if step.is_command else 'Edited'} {_cut(step.text, _STEP_LENGTH)}"
        for step in steps[:MAX_STEPS]
    ]
    return lines + [f"and {len(steps) - MAX_STEPS} more steps"] * (len(steps) > MAX_STEPS)


def _core(step: Step) -> str:
    preamble = _PREAMBLE.match(step.text)
    return step.text[preamble.end() :] if preamble else step.text


def _program(step: Step) -> list[str]:
    core = _core(step)
    runner = _RUNNER.match(core)
    return core[runner.end() if runner else 0 :].split(maxsplit=2)[:2]


def _only_looks(step: Step) -> bool:
    if not step.is_command or _WRITES.search(step.text):
        return False
    commands = (command.strip() for command in _NEXT_COMMAND.split(_core(step)))
    return all(_ONLY_LOOKS.match(command) for command in commands if command)


def _effective(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step.failed is False and not _only_looks(step)]


def _procedure(turn: Turn, least_commands: int) -> Iterator[tuple[str, list[str]]]:
    steps = _effective(turn.steps)
    if len({step.text for step in steps if step.is_command}) >= least_commands:
        asked = [f"Asked: {_cut(turn.said, _WORDS_LENGTH)}"] if turn.said else []
        yield turn.said or steps[0].text, [*asked, *_listed(steps)]


def _correction(before: Turn, turn: Turn) -> Iterator[tuple[str, list[str]]]:
    said = f"The person said: {_cut(turn.said, _WORDS_LENGTH)}"
    yield turn.said, [*_listed(before.steps[-2:]), said, *_listed(_effective(turn.steps))]


def _fixes(steps: Sequence[Step]) -> Iterator[tuple[str, list[str]]]:
    """A command that failed, and then worked after something was changed."""
    settled = 0
    for index, broken in enumerate(steps):
        if index < settled or not (broken.failed and broken.is_command) or _only_looks(broken):
            continue
        program = _program(broken)
        for end, step in enumerate(steps[index + 1 : index + 1 + MAX_STEPS], index + 2):
            if step.failed is False and _program(step) == program:
                settled, remedy = end, _effective(steps[index + 1 : end])
                if remedy and (len(remedy) > 1 or step.text != broken.text):
                    error = f"Failed with: {_ends_of(broken.error)}"
                    yield f"Fix {broken.text}", [*_listed([broken]), error, *_listed(remedy)]
                break
