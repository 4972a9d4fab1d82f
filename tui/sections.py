"""The dashboard's lists."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from rich.text import Text

from domain.automations.operations import LIST_AUTOMATIONS
from domain.chat.room_operations import LIST_ROOMS
from domain.ci.operations import LIST_RUNS
from domain.gates.model import GATE_REF
from domain.gates.operations import LIST_GATES
from domain.inbox.operations import LIST_INBOX
from domain.issues.operations import LIST_ISSUES
from domain.pulls.operations import LIST_PULLS
from tui.edge import Edge
from tui.text import ago, line, state

ROWS = 100


class Row(NamedTuple):
    id: str
    ref: str
    web_url: str
    cells: tuple[Text, ...]


class Section(NamedTuple):
    name: str
    topic: str
    # Each with its width. The one with none takes what is left.
    columns: dict[str, int]
    nothing: str
    load: Callable[[Edge], Awaitable[list[Row]]]


async def _inbox(edge: Edge) -> list[Row]:
    rows = []
    for item in (await edge.call(LIST_INBOX, limit=ROWS)).items:
        weight = "bold" if item.state == "unread" else "dim"
        # A gate's label is its id, which would leave no room for what it is about.
        subject = item.title if item.subject.kind == GATE_REF else f"{item.label} {item.title}"
        mark = line("●" * (item.state == "unread"), "blue")
        cells = (
            mark,
            line(subject, weight),
            line(item.summary),
            ago(item.updated_at),
        )
        rows.append(Row(item.id, item.subject.ref, item.web_url, cells))
    return rows


async def _issues(edge: Edge) -> list[Row]:
    listed = await edge.call(LIST_ISSUES, project=edge.project, sort="updated", limit=ROWS)
    return [
        Row(
            one.id,
            one.ref,
            one.web_url,
            (
                line(one.key, "dim"),
                line(one.title),
                line(one.status),
                line(", ".join(one.assignees)),
                ago(one.updated_at),
            ),
        )
        for one in listed.items
    ]


async def _pulls(edge: Edge) -> list[Row]:
    listed = await edge.call(LIST_PULLS, project=edge.project, limit=ROWS)
    return [
        Row(
            one.id,
            one.ref,
            one.web_url,
            (
                line(f"{one.repo}#{one.number}", "dim"),
                line(one.title),
                line(one.author),
                ago(one.updated_at),
            ),
        )
        for one in listed.items
    ]


async def _runs(edge: Edge) -> list[Row]:
    return [
        Row(
            one.id,
            one.ref,
            one.web_url,
            (
                state(one.status),
                line(f"{one.workflow}: {one.title}"),
                line(one.repo),
                line(one.branch),
                ago(one.created_at),
            ),
        )
        for one in (await edge.call(LIST_RUNS, project=edge.project, limit=ROWS)).items
    ]


async def _rooms(edge: Edge) -> list[Row]:
    return [
        Row(
            one.id,
            one.ref,
            one.web_url,
            (
                line(one.name, "bold" if one.unread else ""),
                line(one.topic, "dim"),
                line(one.unread, "blue"),
            ),
        )
        for one in (await edge.call(LIST_ROOMS, limit=ROWS)).items
    ]


async def _gates(edge: Edge) -> list[Row]:
    return [
        Row(
            one.id, one.ref, one.web_url, (line(one.title), line(one.asked_by), ago(one.created_at))
        )
        for one in (await edge.call(LIST_GATES, limit=ROWS)).items
    ]


async def _automations(edge: Edge) -> list[Row]:
    return [
        Row(
            one.id,
            one.ref,
            one.web_url,
            (state(one.status), line(one.event), line(one.task), line(one.firings)),
        )
        for one in (await edge.call(LIST_AUTOMATIONS, limit=ROWS)).items
    ]


SECTIONS = (
    Section(
        "Inbox", "inbox", {"": 1, "Subject": 0, "Why": 28, "When": 4}, "Nothing needs you.", _inbox
    ),
    Section(
        "Issues",
        "issues",
        {"Key": 9, "Title": 0, "Status": 11, "Assigned": 10, "When": 4},
        "No open issues.",
        _issues,
    ),
    Section(
        "Pulls",
        "pulls",
        {"Where": 18, "Title": 0, "By": 12, "When": 4},
        "No open pull requests.",
        _pulls,
    ),
    Section(
        "CI",
        "ci",
        {"Status": 9, "Run": 0, "Repository": 13, "Branch": 12, "When": 4},
        "No runs yet.",
        _runs,
    ),
    Section("Chat", "chat", {"Room": 24, "Topic": 0, "Unread": 6}, "No rooms yet.", _rooms),
    Section(
        "Approvals",
        "inbox",
        {"What": 0, "Asked by": 26, "When": 4},
        "Nothing awaits a decision.",
        _gates,
    ),
    Section(
        "Automations",
        "automations",
        {"Status": 9, "Event": 21, "Task": 0, "Fired": 5},
        "You have no automations.",
        _automations,
    ),
)
