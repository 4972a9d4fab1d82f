"""Turns the versions that people write for Python and Node.js into conda's notation."""

import json
import re
import tomllib
from datetime import date
from typing import Any

_NUMBERS = r"v?(\d{1,4}(?:\.\d{1,4}){0,2})(?:\.[xX*]){0,2}"
_CLAUSE = re.compile(rf"(>=|<=|==|!=|~=|[<>=^~]?){_NUMBERS}")
_NODE_LINES = {"gallium": 16, "hydrogen": 18, "iron": 20, "jod": 22, "krypton": 24}


def conda_version(written: str) -> str | None:
    """None for what it cannot read. The result holds only digits and operators."""
    if written in ("*", "x", "latest", "current", "node"):
        return "*"
    alternatives = []
    for alternative in written.split("||"):
        words = re.sub(r"(?<=[<>=^~])\s+", "", alternative).replace(",", " ").split()
        clauses = [_CLAUSE.fullmatch(word) for word in words]
        if not clauses or not all(clauses):
            return None
        alternatives.append(",".join(_clause(*found.groups()) for found in clauses if found))
    return "|".join(alternatives)


def _clause(operator: str, number: str) -> str:
    parts = number.split(".")
    match operator:
        case "" | "=" | "==":
            return f"{number}.*"
        case "!=":
            return f"!={number}.*"
        case "^" | "~" | "~=":
            kept = {"^": 1, "~": 2, "~=": max(len(parts) - 1, 1)}[operator]
            return f">={number},{'.'.join(parts[:kept])}.*"
        case "<=" | ">" if len(parts) < 3:
            following = ".".join([*parts[:-1], str(int(parts[-1]) + 1)])
            return f"<{following}" if operator == "<=" else f">={following}"
    return operator + number


def node_alias(written: str, today: date) -> str:
    if written.lower() == "lts/*":
        # From 26 on, a line is named for the year in whose October it becomes long-term.
        return str(max(today.year - 2000 - (today.month < 11), 24))
    return str(_NODE_LINES.get(written.lower().removeprefix("lts/"), written))


def version_in_file(name: str, text: str, tool: str) -> str:
    """Empty if it names none. `tool` is as .tool-versions calls it."""
    try:
        if name.endswith(".toml"):
            places = ("project/requires-python", "tool/poetry/dependencies/python")
            return _first(tomllib.loads(text), places)
        if name.endswith(".json"):
            return _first(json.loads(text), ("volta/node", "engines/node"))
    except (ValueError, RecursionError):
        return ""
    lines = [words for line in text.splitlines() if (words := line.partition("#")[0].split())]
    if name.endswith(".tool-versions"):
        return next((words[1] for words in lines if words[1:] and tool.startswith(words[0])), "")
    return " ".join(lines[0]) if lines else ""


def _first(document: Any, places: tuple[str, ...]) -> str:
    for place in places:
        found = document
        for key in place.split("/"):
            found = found.get(key) if isinstance(found, dict) else None
        if isinstance(found, str):
            return found
    return ""
