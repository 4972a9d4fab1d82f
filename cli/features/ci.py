"""CI: the verbs that follow a run, move files, or read the local checkout."""

import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import msgspec

from cli.connection import Connection, connect
from cli.derived import (
    add_described_verbs,
    add_verb,
    add_worded_verbs,
    run_operation,
)
from cli.inference import full_run_name
from cli.layout import Group, Layout
from cli.output import details, print_json, print_result, wants_json
from cli.verbs import Verbs
from client.live import follow
from client.terminal import inert
from domain.ci import operations, setting_operations
from domain.ci.logs import ESCAPES
from domain.ci.operations import READ_LOG, VIEW_RUN, NameRun, ReadLog
from domain.ci.views import CiJob, CiRun, CiRunInFull, CiRunner, NewRunner, Secret, WorkflowView
from domain.errors import Invalid, NotFound
from domain.inputs import parse_input
from domain.operations import API_ROOT, Page

CI_VERBS = Group("ci", "Run workflows, and read their results")
SECRET_VERBS = Group("ci secret", "Keep secrets for workflows")
RUNNER_VERBS = Group("ci runner", "Add and remove the machines that run jobs")

RUN = Layout(CiRun, ("run", "status", "title", "workflow", "branch", "event", "created_at"), "{id}")
WORKFLOW = Layout(WorkflowView, ("file", "name", "verdict", "events"), "")
SECRET = Layout(Secret, ("name", "scope", "updated_by", "updated_at"), "Set {name} for the {scope}")
RUNNER = Layout(CiRunner, ("name", "labels", "created_at"), "Removed {name}")
NEW_RUNNER = Layout(NewRunner, (), "{token}")

RUN_HELP = "The run's id or ref, REPO:NUMBER, or in a checkout its number"
READ_BYTES = 1 << 20
COLOUR = re.compile(r"\x1b\[[0-9;:]*m")


def add_verbs(verbs: Verbs) -> None:
    add_worded_verbs(
        verbs,
        {
            operations.CANCEL_RUN: "Cancelling {repo}:{number}",
            operations.RERUN: "Started attempt {attempt} of {repo}:{number}",
            operations.APPROVE_RUN: "Approved {repo}:{number}",
            setting_operations.REMOVE_SECRET: "Removed {name}",
        },
    )
    add_described_verbs(verbs, {VIEW_RUN: lambda run: "\n".join(_describe(run))})
    add_verb(verbs, setting_operations.SET_SECRET, _set_secret, ["value"])
    dispatch = add_verb(verbs, operations.DISPATCH, _dispatch, ["inputs"])
    dispatch.add_argument(
        "-f", "--field", action="append", default=[], metavar="NAME=VALUE", help="An input"
    )
    logs = verbs.add_client("ci logs", "Print a run's logs", _logs)
    watch = verbs.add_client("ci watch", "Follow a run to its end; fail unless it succeeds", _watch)
    download = verbs.add_client("ci download", "Save an artifact's zip file", _download)
    for parser in (logs, watch, download):
        parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    logs.add_argument("--job", help="Only this job: its number, name or id in the workflow")
    logs.add_argument("--failed", action="store_true", help="Only the jobs that failed")
    logs.add_argument("--follow", action="store_true", help="Go on until the run ends")
    download.add_argument("name", metavar="NAME", help="The artifact's name")
    download.add_argument("--output", metavar="FILE", help="A new file (default: NAME.zip)")
    check = verbs.add_client("ci check", "Tell which of a checkout's workflows will run", _check)
    check.add_argument(
        "folder", metavar="DIR", nargs="?", default=".", type=Path, help="Default: here"
    )


def _set_secret(arguments: Namespace) -> None:
    if sys.stdin.isatty():
        from getpass import getpass

        arguments.value = getpass("Value: ")
    else:
        try:
            # As `gh` does, it drops the newline that `echo` and editors add.
            arguments.value = sys.stdin.buffer.read().decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            raise Invalid("A secret must be text in UTF-8; encode other files in base64") from None
    if not arguments.value:
        raise Invalid("There was no value on standard input")
    run_operation(setting_operations.SET_SECRET, arguments)


def _dispatch(arguments: Namespace) -> None:
    if not all("=" in field for field in arguments.field):
        raise Invalid("Give each input as NAME=VALUE")
    arguments.inputs = dict(field.split("=", 1) for field in arguments.field)
    run_operation(operations.DISPATCH, arguments)


def _describe(run: CiRunInFull) -> Iterator[str]:
    yield f"{run.workflow}: {run.title}\n"
    yield details(
        {
            "run": f"{run.repo}:{run.number}" + f", attempt {run.attempt}" * (run.attempt > 1),
            "status": run.status + _took(run.started_at, run.finished_at),
            "reason": run.reason,
            "event": f"{run.event} on {run.branch} by {run.actor}",
            "commit": run.commit,
            "artifacts": [artifact.name for artifact in run.artifacts],
            "url": run.web_url,
        }
    )
    for job in run.jobs:
        yield "\n" + _job_line(job)
        for step in job.steps:
            yield f"  {step.status:10}{step.name}{_took(step.started_at, step.finished_at)}"
        for note in job.annotations:
            place = f"{note.file}:{note.line or 1}: " if note.file else ""
            yield f"  {note.level}: {place}{note.message}"


def _job_line(job: CiJob) -> str:
    place = f" on {job.runner}" * bool(job.runner) + f" in {job.sandbox}" * bool(job.sandbox)
    reason = "".join(f"\n  {line}" for line in job.reason.splitlines())
    return f"{job.name}: {job.status}{place}{_took(job.started_at, job.finished_at)}{reason}"


def _took(start: datetime | None, end: datetime | None) -> str:
    return f" ({(end - start).total_seconds():.1f} s)" if start and end else ""


def _states(connection: Connection, locator: str, follows: bool) -> Iterator[CiRunInFull]:
    """The run as it is, and again after each change until it ends or needs a person."""
    client = connection.client
    request = parse_input(NameRun, {"run": full_run_name(connection, locator)})
    run = client.call(VIEW_RUN, request)
    yield run
    if not follows or _is_at_rest(run):
        return
    for _ in follow(client, [f"ci:{run.id}"]):
        yield (run := client.call(VIEW_RUN, request))
        if _is_at_rest(run):
            return


def _is_at_rest(run: CiRunInFull) -> bool:
    is_busy = any(job.status in ("queued", "running") for job in run.jobs)
    return run.finished_at is not None or (run.awaits_approval and not is_busy)


def _watch(arguments: Namespace) -> None:
    said: dict[int | None, str] = {}
    for run in _states(connect(arguments), arguments.run, follows=True):
        for job in () if wants_json(arguments) else run.jobs:
            if job.number and said.get(job.number) != job.status:
                said[job.number] = job.status
                print(inert(_job_line(job)), flush=True)
    ending = f"{run.repo}:{run.number} {run.status}" + f": {run.reason}" * bool(run.reason)
    print_result(arguments, run, ending)
    if run.status != "succeeded":
        raise SystemExit(1)


def _chosen(run: CiRunInFull, arguments: Namespace) -> list[CiJob]:
    wanted = (arguments.job or "").strip().lower()
    jobs = [job for job in run.jobs if wanted in ("", job.name.lower(), job.key.lower())]
    if wanted.isdecimal():
        jobs = [job for job in (*run.jobs, *run.earlier_jobs) if job.number == int(wanted)] or jobs
    if wanted and not jobs:
        names = ", ".join(job.name for job in run.jobs)
        raise NotFound(f"The run has no job {arguments.job}; it has {names}")
    return [job for job in jobs if job.status == "failed" or not arguments.failed]


def _logs(arguments: Namespace) -> None:
    connection, pieces = connect(arguments), []
    offsets: dict[int, int] = {}
    printer = _LogPrinter(has_headings=not arguments.job)
    for run in _states(connection, arguments.run, arguments.follow):
        for job in _chosen(run, arguments):
            while job.number:
                offset = offsets.get(job.number, 0)
                asked = ReadLog(run.id, str(job.number), offset, READ_BYTES)
                piece = connection.client.call(READ_LOG, asked)
                offsets[job.number] = piece.next_offset
                if wants_json(arguments):
                    pieces += [piece] if piece.text else []
                else:
                    printer.write(job, piece.text)
                if piece.next_offset in (offset, piece.size):
                    break
    if wants_json(arguments):
        return print_json(msgspec.json.encode(Page(pieces)))
    reasons = [f"{job.name}: {job.reason}" for job in _chosen(run, arguments) if job.reason]
    printer.end_line()
    return print(inert("".join(f"{each}\n" for each in (*reasons, run.reason) if each)), end="")


class _LogPrinter:
    """Of all that a job may tell a terminal, it passes on colours alone, and only to one."""

    def __init__(self, has_headings: bool) -> None:
        self._has_headings = has_headings
        self._job: int | None = None
        self._is_mid_line = False

    def write(self, job: CiJob, text: str) -> None:
        if not text:
            return
        if job.number != self._job and (self._has_headings or self._job):
            self.end_line()
            print(inert(f"== {job.name}"))
        self._job, self._is_mid_line = job.number, not text.endswith("\n")
        text, end = text.replace("\r\n", "\n").replace("\r", "\n"), 0
        for escape in ESCAPES.finditer(text):
            is_kept = sys.stdout.isatty() and COLOUR.fullmatch(escape[0])
            sys.stdout.write(inert(text[end : escape.start()]) + (escape[0] if is_kept else ""))
            end = escape.end()
        print(inert(text[end:]), end="", flush=True)

    def end_line(self) -> None:
        print("\x1b[0m" * sys.stdout.isatty() + "\n" * self._is_mid_line, end="")
        self._is_mid_line = False


def _download(arguments: Namespace) -> None:
    connection = connect(arguments)
    named = (full_run_name(connection, arguments.run), arguments.name)
    run, name = (quote(each, safe="") for each in named)
    target = API_ROOT + operations.ARTIFACT_DOWNLOAD_PATH.format(run=run, name=name)
    path = Path(arguments.output or f"{Path(arguments.name).name}.zip")
    try:
        file = path.open("xb")
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}; choose with --output") from None
    try:
        with file:
            connection.client.download(target, file)
    except BaseException:
        path.unlink()
        raise
    print_result(arguments, {"path": str(path)}, str(path))


def _check(arguments: Namespace) -> None:
    # Imported here, since the parsers would slow every other verb.
    from cli.workflows import check_checkout

    checked = check_checkout(arguments.folder)
    lines = []
    for each in checked:
        events = f" on {', '.join(each.events)}" * bool(each.events)
        lines.append(f"{each.file}: {each.verdict}{events}")
        lines += [f"  {remark}" for remark in (*each.problems, *each.notes)]
    print_result(arguments, Page(checked), "\n".join(lines))
    if any(each.verdict == "fails" for each in checked):
        raise SystemExit(1)
