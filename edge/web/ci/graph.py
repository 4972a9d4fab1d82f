"""Lays out a run's jobs in columns, each to the right of those that it needs."""

from dataclasses import dataclass

from domain.ci.views import CiJob

WIDTH, ROW, PADDING = 230, 32, 4
COLUMN_GAP, BOX_GAP = 48, 12


@dataclass(frozen=True)
class Box:
    """One of the workflow's jobs, with a row for each job of its matrix."""

    jobs: list[CiJob]
    x: int
    y: int

    @property
    def height(self) -> int:
        return len(self.jobs) * ROW + 2 * PADDING

    @property
    def port(self) -> int:
        return self.y + PADDING + ROW // 2


@dataclass(frozen=True)
class Graph:
    boxes: list[Box]
    # SVG paths.
    edges: list[str]
    width: int
    height: int
    box_width: int = WIDTH


def lay_out(jobs: list[CiJob]) -> Graph:
    """The jobs come after those that they need."""
    grouped: dict[str, list[CiJob]] = {}
    for job in jobs:
        grouped.setdefault(job.key, []).append(job)
    boxes: dict[str, Box] = {}
    floors: dict[int, int] = {}
    edges = []
    for key, members in grouped.items():
        needed = [boxes[each] for each in members[0].needs]
        x = max((box.x + WIDTH + COLUMN_GAP for box in needed), default=0)
        box = boxes[key] = Box(members, x, floors.get(x, 0))
        floors[x] = box.y + box.height + BOX_GAP
        edges += [_edge(source, box) for source in needed]
    width = max(floors, default=0) + WIDTH
    return Graph(
        list(boxes.values()), edges, width, max(floors.values(), default=BOX_GAP) - BOX_GAP
    )


def _edge(source: Box, target: Box) -> str:
    bend = target.x - COLUMN_GAP // 2
    curve = f"C{bend} {source.port} {bend} {target.port} {target.x} {target.port}"
    return f"M{source.x + WIDTH} {source.port} H{target.x - COLUMN_GAP} {curve}"
