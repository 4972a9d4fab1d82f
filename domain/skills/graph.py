"""What backs a skill, for Graphviz and as a picture."""

from collections.abc import Sequence
from html import escape
from textwrap import wrap
from typing import NamedTuple

_WIDTH, _HEIGHT, _GAP_X, _GAP_Y = 250, 66, 60, 12
_LINE_LENGTH = 38
_COLOURS = {
    "observation": "#0090ff",
    "skill": "#8e4ec6",
    "correction": "#f76b15",
    "confirmation": "#30a46c",
    "more": "#8b8d98",
}


class Node(NamedTuple):
    kind: str
    heading: str
    text: str

    @property
    def lines(self) -> list[str]:
        printable = "".join(each if each.isprintable() else " " for each in self.text[:400])
        return [self.heading, *wrap(printable, _LINE_LENGTH, max_lines=2, placeholder="…")]


class Graph(NamedTuple):
    observations: Sequence[Node]
    skill: Node
    feedback: Sequence[Node]

    def dot(self) -> str:
        lines = ["digraph skill {", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
        lines.append(_dot_node("skill", self.skill))
        for number, node in enumerate(self.observations):
            lines += [_dot_node(f"seen{number}", node), f"  seen{number} -> skill;"]
        for number, node in enumerate(self.feedback):
            lines += [_dot_node(f"since{number}", node), f"  skill -> since{number};"]
        return "\n".join([*lines, "}\n"])

    def svg(self) -> str:
        """Three columns need no layout program, so the server needs no Graphviz."""
        columns = (self.observations, [self.skill], self.feedback)
        height = max(map(len, columns)) * (_HEIGHT + _GAP_Y)
        width, shapes = 3 * _WIDTH + 2 * _GAP_X + 2, []
        for column, nodes in enumerate(columns):
            left = 1 + column * (_WIDTH + _GAP_X)
            top = (height - len(nodes) * (_HEIGHT + _GAP_Y) + _GAP_Y) // 2
            for row, node in enumerate(nodes):
                y = top + row * (_HEIGHT + _GAP_Y)
                shapes.append(_box(node, left, y))
                if column != 1:
                    start, end = (
                        (left, left - _GAP_X) if column else (_WIDTH + 1, _WIDTH + 1 + _GAP_X)
                    )
                    shapes.append(_curve(start, y + _HEIGHT // 2, end, height // 2))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
            'aria-label="What backs this skill" font-family="sans-serif" font-size="11.5" '
            f'fill="currentColor">{"".join(shapes)}</svg>'
        )


def _dot_node(name: str, node: Node) -> str:
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"') for line in node.lines)
    label = "\\n".join(escaped).replace("&", "&amp;")
    return f'  {name} [label="{label}", color="{_COLOURS[node.kind]}"];'


def _box(node: Node, x: int, y: int) -> str:
    colour = _COLOURS[node.kind]
    lines = (
        f'<text x="12" y="{20 + 17 * row}" font-weight="{400 if row else 600}">'
        f"{escape(line)}</text>"
        for row, line in enumerate(node.lines)
    )
    # An inner svg clips what a wide script would push out of the box.
    return (
        f'<rect x="{x}" y="{y}" width="{_WIDTH}" height="{_HEIGHT}" rx="8" stroke="{colour}" '
        f'fill="{colour}" fill-opacity="0.08"/>'
        f'<svg x="{x}" y="{y}" width="{_WIDTH - 6}" height="{_HEIGHT}">{"".join(lines)}</svg>'
    )


def _curve(x1: int, y1: int, x2: int, y2: int) -> str:
    middle = (x1 + x2) // 2
    path = f"M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}"
    return f'<path d="{path}" fill="none" stroke="{_COLOURS["more"]}"/>'
