"""GitHub's filter patterns, and whether an event passes a trigger's filters."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import re2  # type: ignore[import-untyped]

from domain.git.names import BRANCHES, TAGS
from domain.workflows.model import Filter, Trigger

_TOKEN = re.compile(r"\*\*/|\*\*|\*|\\.|\[[A-Za-z0-9-]+\]|.", re.DOTALL)
_MEANINGS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    pieces: list[str] = []
    for token in _TOKEN.findall(pattern):
        if token in ("?", "+") and pieces:
            pieces[-1] = f"(?:{pieces[-1]}){token}"
        elif token.startswith("[") and len(token) > 1:
            pieces.append(token)
        else:
            pieces.append(_MEANINGS.get(token) or re2.escape(token[-1]))
    options = re2.Options()
    options.log_errors, options.dot_nl = False, True
    # RE2, so that no pattern takes more than linear time.
    return re2.compile("".join(pieces), options)


def pattern_error(pattern: str) -> str | None:
    try:
        _compiled(pattern.removeprefix("!"))
    except re2.error:
        return f"{pattern[:80]} is not a valid pattern"
    return None


def passes(wanted: Filter | None, name: str) -> bool:
    """The last pattern that matches decides, and `!` turns one round."""
    if wanted is None:
        return True
    for pattern in reversed(wanted.patterns):
        if _compiled(pattern.removeprefix("!")).fullmatch(name):
            return pattern.startswith("!") == wanted.ignores
    return wanted.ignores


def takes_ref(trigger: Trigger, ref: str) -> bool:
    """A trigger that filters only branches takes no tag, and the other way round."""
    is_tag = ref.startswith(TAGS)
    own, other = (trigger.tags, trigger.branches) if is_tag else (trigger.branches, trigger.tags)
    if own is None:
        return other is None
    return passes(own, ref.removeprefix(TAGS if is_tag else BRANCHES))


def takes_paths(trigger: Trigger, changed: Collection[str]) -> bool:
    return trigger.paths is None or any(passes(trigger.paths, path) for path in changed)
