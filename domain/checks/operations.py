from datetime import datetime
from typing import Annotated

from msgspec import Struct

from domain.access import the_members_repo
from domain.checks.model import Outcome
from domain.code.operations import CommitId, Ref
from domain.inputs import Input, about, line, rule
from domain.operations import Command, Page, Query, Route
from domain.repos.model import REPO_TEXT
from domain.repos.operations import RepoLocator
from domain.roles import Capability, Rank

READ_STATUSES = Capability("status.read", Rank.READER)
SET_STATUSES = Capability("status.set", Rank.WRITER)

CheckName = Annotated[str, line(200)]


class Status(Struct):
    context: str
    state: Outcome
    description: str
    target_url: str
    commit: str
    creator: str
    updated_at: datetime


class SetStatus(Input, frozen=True):
    repo: RepoLocator
    commit: Annotated[CommitId, about("The full id of the commit that was checked")]
    state: Outcome
    context: Annotated[CheckName, about("The check's name, which a rule may require")] = "default"
    description: Annotated[
        str, rule("must be one line of up to 1000 characters", r"^[^\x00-\x1f]*$(?!\n)", 1000)
    ] = ""
    target_url: Annotated[
        str,
        rule("must be an http or https address", r"^(https?://[^\x00-\x20\x7f]+)?$(?!\n)", 2000),
        about("Where its details are"),
    ] = ""

    def __post_init__(self) -> None:
        self.tidy("context", self.context.strip())


class ListStatuses(Input, frozen=True):
    repo: RepoLocator
    commit: Ref


SET_STATUS = Command(
    name="git.set_status",
    help="Report a check's result for a commit",
    input=SetStatus,
    output=Status,
    capability=SET_STATUSES,
    resource=the_members_repo,
    seals=REPO_TEXT,
    routes=(Route("POST", "/repos/{repo}/statuses/{commit}", 201),),
    cli="repo status set",
    positionals=("repo", "commit", "state"),
)

LIST_STATUSES = Query(
    name="git.list_statuses",
    help="List the last result of each check of a commit",
    input=ListStatuses,
    output=Page[Status],
    capability=READ_STATUSES,
    resource=the_members_repo,
    routes=(Route("GET", "/repos/{repo}/statuses/{commit}"),),
    cli="repo status list",
    positionals=("repo", "commit"),
)
