"""A skill's SKILL.md, as the Agent Skills specification has it."""

import json
import re
from collections.abc import Collection, Sequence
from datetime import datetime
from textwrap import indent

from msgspec import Struct

from domain.search.words import fold

MAX_NAME = 64
MAX_DESCRIPTION = 1024

_SUFFIX_LENGTH = 6
# Claude Code runs what follows either of these, before the model or the person has seen it.
_INLINE_COMMAND = re.compile(r"!(?=`)")
_FENCED_COMMAND = re.compile(r"(```|~~~)[ \t]*![ \t!]*")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


class SkillFile(Struct, frozen=True):
    id: str
    name: str
    description: str
    body: str

    def text(self, name: str | None = None) -> str:
        """Its name must be its directory's."""
        # JSON's strings are YAML's too. Some readers end the front matter at any three hyphens.
        description = json.dumps(self.description, ensure_ascii=False).replace("---", r"-\x2d-")
        return f'---\nname: "{name or self.name}"\ndescription: {description}\n---\n\n{self.body}'


def name_for(title: str, identity: str, taken: Collection[str]) -> str:
    """Clients differ on letters beyond ASCII, so it holds none."""
    words = re.findall("[a-z0-9]+", fold(title))
    name = "-".join(words)[: MAX_NAME - _SUFFIX_LENGTH - 1].strip("-")
    return name if name and name not in taken else told_apart(name or "skill", identity)


def told_apart(name: str, identity: str) -> str:
    return f"{name[: MAX_NAME - _SUFFIX_LENGTH - 1].strip('-')}-{identity[:_SUFFIX_LENGTH]}"


def describe(title: str, summary: str) -> str:
    line = " ".join(_inert(f"{title}: {summary}").split())
    return line if len(line) <= MAX_DESCRIPTION else f"{line[: MAX_DESCRIPTION - 1]}…"


def write_body(
    title: str, summary: str, corrections: Sequence[tuple[datetime, str]], provenance: str
) -> str:
    parts = [f"# {title}", summary]
    if corrections:
        listed = (f"- {at:%Y-%m-%d}: {indent(note, '  ').lstrip()}" for at, note in corrections)
        parts += [
            "## Corrections",
            "These overrule the above, the latest first.",
            "\n".join(listed),
        ]
    return _inert("\n\n".join([*parts, "## Provenance", provenance])) + "\n"


def _inert(text: str) -> str:
    text = _UNPRINTABLE.sub("", text)
    return _FENCED_COMMAND.sub(r"\1", _INLINE_COMMAND.sub("! ", text))
