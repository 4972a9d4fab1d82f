"""Runners, and the tokens of runners and jobs."""

import platform
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from commands.credentials import revoke
from commands.handlers import answers, decides
from commands.session import Session
from commands.transaction import Transaction
from domain.access import CI, OPERATOR
from domain.ci import setting_operations as settings
from domain.ci.queue import (
    BUILT_IN_RUNNER,
    DEFAULT_LABELS,
    RUNNERS,
    Runner,
    RunnerAdded,
    RunnerRemoved,
)
from domain.ci.runner_operations import RUN_JOBS
from domain.ci.views import CiRunner, NewRunner
from domain.errors import Conflict, Invalid, NotFound
from domain.operations import Page
from domain.restores.model import RESTORES
from domain.tokens.model import TOKEN, TokenIssued, spell_token, token_id

if TYPE_CHECKING:
    from commands.core import Core

MAX_RUNNERS = 1000
MAX_LABELS = 50


def issue_ci_token(
    tx: Transaction,
    kind: Literal["runner", "job"],
    grants: tuple[str, ...],
    repo_id: str = "",
    expires_at: datetime | None = None,
) -> str:
    """Returns its id. The token itself is spelled from the command's secret."""
    identity = token_id(spell_token(tx.access.organisation.id, tx.secret))
    issued = TokenIssued(identity, CI.id, kind, expires_at, grants=grants, repo=repo_id)
    tx.start(TOKEN, identity, tx.ref("identity/token", identity), issued)
    return identity


async def join_built_in(core: "Core", org: str) -> str:
    """The token of the runner that `myelin up` includes, for an organisation's id.

    The first call, and the first after a restore, adds the runner. The rest are replays of that.
    """
    session = await core.operate(org)
    request = settings.AddRunner(BUILT_IN_RUNNER)
    key = f"built-in runner since {await session.snapshot.load(RESTORES)}"
    return (await core.execute(session, settings.ADD_RUNNER, request, key)).token


async def _show(_: Session, runner: Runner) -> CiRunner:
    return CiRunner(runner.id, runner.name, runner.labels, runner.created_at)


async def _reveal(session: Session, runner: Runner) -> NewRunner:
    token = spell_token(session.org, session.command_secret)
    return NewRunner(runner.id, runner.name, runner.labels, runner.created_at, token)


@decides(settings.ADD_RUNNER, present=_reveal)
async def add_runner(tx: Transaction, _: object, request: settings.AddRunner) -> Runner:
    runners, is_built_in = await tx.load(RUNNERS), request.name.lower() == BUILT_IN_RUNNER
    if runners.find(request.name) or (is_built_in and tx.access.person is not OPERATOR):
        raise Conflict(f"The name {request.name} is taken")
    if len(list(runners)) >= MAX_RUNNERS:
        raise Conflict(f"An organisation may have {MAX_RUNNERS:,} runners")
    asked = " ".join(request.label or ()).lower().replace(",", " ").split()
    labels = tuple(dict.fromkeys(asked)) or DEFAULT_LABELS
    if len(labels) > MAX_LABELS:
        raise Invalid(f"A runner may have {MAX_LABELS} labels")
    if is_built_in and platform.machine() == "aarch64":
        labels = tuple("arm64" if label == "x64" else label for label in labels)
    added = RunnerAdded(issue_ci_token(tx, "runner", (RUN_JOBS.name,)), request.name, labels)
    return (await tx.append(RUNNERS, "", tx.ref("ci/runner", request.name), added))[added.id]


@decides(settings.REMOVE_RUNNER, present=_show)
async def remove_runner(tx: Transaction, _: object, request: settings.NameRunner) -> Runner:
    runner = (await tx.load(RUNNERS)).find(request.name)
    if runner is None:
        raise NotFound(f"Runner {request.name} was not found")
    if runner.name == BUILT_IN_RUNNER:
        raise Conflict("The built-in runner belongs to `myelin up`, and cannot be removed here")
    await dismiss(tx, runner)
    return runner


async def dismiss(tx: Transaction, runner: Runner) -> None:
    """Its jobs fail when their leases lapse."""
    token = await tx.load(TOKEN, runner.id)
    assert token is not None
    await revoke(tx, token)
    await tx.append(RUNNERS, "", tx.ref("ci/runner", runner.name), RunnerRemoved(runner.id))


@answers(settings.LIST_RUNNERS)
async def list_runners(session: Session, _: object, __: settings.ListRunners) -> Page[CiRunner]:
    runners = sorted(await session.snapshot.load(RUNNERS), key=lambda runner: runner.name.lower())
    return Page([await _show(session, runner) for runner in runners])
