"""`myelin task`, `schedule`, `case`, `record` and `project key`."""

import sys
from argparse import SUPPRESS, Namespace
from functools import partial
from pathlib import Path

import msgspec

from cli.connection import connect
from cli.derived import (
    AnyOperation,
    add_described_verbs,
    add_verb,
    add_worded_verbs,
    required_project,
    run_operation,
    send,
)
from cli.files import read_text
from cli.layout import Group, Layout
from cli.options import add_fields
from cli.output import details, print_result, wants_json
from cli.verbs import Verbs
from client.terminal import inert
from domain.attachments import AttachmentContent
from domain.cases.operations import SHOW_CASE, Case
from domain.errors import Invalid, Refusal
from domain.inputs import parse_input
from domain.records.operations import (
    DELETE_RECORD,
    GET_RECORD,
    UPSERT_RECORD,
    Collection,
    DataRecord,
)
from domain.schedules.operations import ADD_SCHEDULE, REMOVE_SCHEDULE, TaskSchedule
from domain.tasks import operations
from domain.tasks.key_operations import REVOKE_KEY, ProjectKey
from domain.tasks.operations import Happening, ReadHappenings, Task

TASK_VERBS = Group("task", "Start and follow a wedge's tasks")
SCHEDULE_VERBS = Group("schedule", "Start tasks at set times")
CASE_VERBS = Group("case", "Follow matters through a wedge's stages")
RECORD_VERBS = Group("record", "Keep JSON objects by collection and key")
KEY_VERBS = Group("project key", "Let your own front end start tasks")

TASK = Layout(
    Task,
    ("number", "wedge", "type", "status", "cost_minor_units", "created_by", "created_at"),
    "Task {number} is {status}. Follow it with: myelin task watch {number}",
)
SCHEDULE = Layout(
    TaskSchedule,
    ("id", "wedge", "type", "cron", "zone", "next_at", "last_task", "last_problem"),
    "Added {id}. Its first turn is at {next_at}",
)
CASE = Layout(Case, ("number", "wedge", "stage", "title", "updated_at"), "Case {number} is {stage}")
RECORD = Layout(
    DataRecord, ("key", "version", "updated_at", "data"), "Saved {key} as version {version}"
)
COLLECTION = Layout(Collection, ("name", "records"), "")
KEY = Layout(ProjectKey, ("id", "name", "actor", "grants", "created_by", "expires_at"), "{token}")


def add_verbs(verbs: Verbs) -> None:
    for operation, name in (
        (operations.CREATE_TASK, "input"),
        (ADD_SCHEDULE, "input"),
        (UPSERT_RECORD, "data"),
    ):
        parser = add_verb(verbs, operation, partial(_with_json, operation, name), without=(name,))
        words = "A JSON object, or @FILE, or - for standard input"
        parser.add_argument(f"--{name}", metavar="JSON", default=SUPPRESS, help=words)
    add_described_verbs(
        verbs, {operations.SHOW_TASK: _task_text, SHOW_CASE: _case_text, GET_RECORD: _record_text}
    )
    download = add_verb(verbs, operations.READ_ARTIFACT, _download)
    download.add_argument("--output", metavar="FILE", help="Default: its own name; - prints it")
    watch = verbs.add_client("task watch", "Print a task's events until it ends", _watch)
    add_fields(watch, operations.TASK_HISTORY)
    watch.add_argument("--until-waiting", action="store_true", help="Stop once it needs a person")
    add_worded_verbs(
        verbs,
        {
            operations.CANCEL_TASK: "Cancelled task {number}",
            operations.ERASE_TASK: "Erased task {number}",
            REMOVE_SCHEDULE: "Removed {id}",
            DELETE_RECORD: "Deleted {key}",
            REVOKE_KEY: "Revoked {name}",
        },
    )


def _with_json(operation: AnyOperation, name: str, arguments: Namespace) -> None:
    if hasattr(arguments, name):
        typed = getattr(arguments, name)
        is_named = typed == "-" or typed.startswith("@")
        try:
            value = msgspec.json.decode(read_text(typed.removeprefix("@")) if is_named else typed)
        except (ValueError, RecursionError) as error:
            raise Invalid(f"--{name} cannot be read as JSON: {error}") from None
        setattr(arguments, name, value)
    run_operation(operation, arguments)


def _indented(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode()


def _task_text(task: Task) -> str:
    heading = {
        "task": f"{task.id}, {task.type} of {task.wedge} version {task.version}",
        "status": ": ".join(filter(None, [task.status, task.reason])),
        "next": task.gate and f"myelin agent gate show {task.gate}",
        "started by": task.created_by,
        "model": task.model,
        "cost": f"{task.cost_minor_units:,} of {task.budget_minor_units:,} minor units",
        "case": task.case,
        "artifacts": [artifact.name for artifact in task.artifacts],
        "text": None if task.text == "shown" else task.text,
    }
    texts = {"Input": task.input, "Output": task.output}
    parts = (f"{name}:\n{_indented(value)}" for name, value in texts.items() if value is not None)
    return "\n\n".join([details(heading), *parts])


def _case_text(case: Case) -> str:
    heading = {"case": f"{case.id}, {case.title}", "wedge": case.wedge, "stage": case.stage}
    moves = (
        f"{move.at.astimezone():%Y-%m-%d %H:%M}  {move.stage}  {move.by}  {move.note}".strip()
        for move in case.history
    )
    return "\n".join([details(heading), "", *moves])


def _record_text(record: DataRecord) -> str:
    heading = {"key": record.key, "version": record.version, "by": record.updated_by}
    return f"{details(heading)}\n\n{_indented(record.data)}"


def _download(arguments: Namespace) -> None:
    response = send(connect(arguments), operations.READ_ARTIFACT, arguments)
    file = msgspec.json.decode(response, type=AttachmentContent)
    if arguments.output == "-":
        is_terminal = sys.stdout.isatty()
        sys.stdout.buffer.write(
            inert(file.content.decode(errors="replace")).encode() if is_terminal else file.content
        )
        return
    path = Path(arguments.output or file.name)
    try:
        # A model chose the name, so only a path that was typed is overwritten.
        with path.open("wb" if arguments.output else "xb") as written:
            written.write(file.content)
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}; give --output") from None
    print_result(arguments, {"path": str(path)}, f"Saved {path}")


def _line(event: Happening) -> str:
    told = {name: value for name, value in event.data.items() if value not in (None, "", [], False)}
    return "\t".join([str(event.id), event.type, event.actor, msgspec.json.encode(told).decode()])


def _watch(arguments: Namespace) -> None:
    from client.live import follow

    connection = connect(arguments)
    client, project = connection.client, required_project(connection, arguments)
    asked = parse_input(
        ReadHappenings,
        {"project": project, "number": arguments.number, "after": getattr(arguments, "after", 0)},
    )
    # Each update only says that there is more, and the first that the stream is open.
    for _ in follow(client, [f"tasks:{project}:{asked.number}"]):
        task = client.call(operations.SHOW_TASK, operations.NameTask(project, asked.number))
        has_more = True
        while has_more:
            page = client.call(operations.TASK_HISTORY, asked)
            asked = msgspec.structs.replace(asked, after=asked.after + len(page.items))
            has_more = page.has_more
            for event in page.items:
                as_json = wants_json(arguments)
                print(
                    inert(msgspec.json.encode(event).decode() if as_json else _line(event)),
                    flush=True,
                )
        if task.status == "succeeded" or (task.gate and arguments.until_waiting):
            return
        if task.ended_at:
            raise Refusal(f"Task {task.number} is {task.status}: {task.reason}")
