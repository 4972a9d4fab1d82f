"""Merging now, merging later, and the queue."""

from typing import Annotated

from msgspec import Meta

from domain.access import the_members_repo
from domain.git.operations import PUSH_REPOS
from domain.inputs import about
from domain.issues.locating import UPDATE_ISSUES
from domain.operations import Page, Query, Route
from domain.pulls.events import Method
from domain.pulls.operations import READ_PULLS, NamePull, NameVersion, pull_command
from domain.pulls.summary import Wish
from domain.pulls.views import PullRequest, QueueEntry
from domain.repos.operations import ViewRepo
from domain.roles import Capability, Rank
from domain.tools.declaration import Tool

MERGE_PULLS = Capability("repo.merge", Rank.WRITER)
# Only the runner has a way to send these.
CARRY_OUT_MERGES = Capability("repo.merge", Rank.OWNER)


class MergePull(NameVersion, frozen=True):
    method: Annotated[Method, about("How to merge")] = "merge"
    message: Annotated[
        str, Meta(max_length=65_536), about("For a merge or squash commit. Git keeps it for good")
    ] = ""
    delete_branch: Annotated[bool, about("Delete the head branch afterwards")] = False
    when_ready: Annotated[bool, about("Wait until nothing blocks it and all checks pass")] = False


class Step(NamePull, frozen=True):
    """One step toward a wish. It is refused if the wish is no longer this one."""

    wish: Wish


class BuildCandidate(Step, frozen=True):
    onto: str


class GiveUp(Step, frozen=True):
    reason: str


MERGE_PULL = pull_command(
    "merge",
    "Merge a pull request, or queue it where its base has a merge queue",
    MergePull,
    PullRequest,
    MERGE_PULLS,
    Route("POST", "/merge"),
    "merge",
    seals=True,
    tool=Tool(
        ("repo", "number", "commit", "method", "message", "delete_branch"),
        help="Ask to merge a pull request. It happens once a person approves that exact merge",
        gate="An agent's merge always needs a person's approval.",
        also=(UPDATE_ISSUES,),
    ),
)
CANCEL_MERGE = pull_command(
    "cancel_merge",
    "Take a pull request out of the queue, or stop it from merging when ready",
    NamePull,
    PullRequest,
    MERGE_PULLS,
    Route("DELETE", "/merge"),
    "cancel-merge",
)
UPDATE_BRANCH = pull_command(
    "update_pr_branch",
    "Merge a pull request's base into its branch",
    NamePull,
    PullRequest,
    PUSH_REPOS,
    Route("POST", "/update-branch"),
    "update-branch",
)

LIST_QUEUE = Query(
    name="git.list_merge_queue",
    help="List the merge queue, with the commits that it wants checked",
    input=ViewRepo,
    output=Page[QueueEntry],
    capability=READ_PULLS,
    resource=the_members_repo,
    routes=(Route("GET", "/repos/{repo}/queue"),),
    cli="repo pr queue",
    positionals=("repo",),
)

FULFIL_WISH = pull_command(
    "fulfil_merge",
    "Merge or queue a pull request that is ready",
    Step,
    type(None),
    CARRY_OUT_MERGES,
)
BUILD_CANDIDATE = pull_command(
    "build_candidate",
    "Make the commit that would land",
    BuildCandidate,
    type(None),
    CARRY_OUT_MERGES,
)
GIVE_UP = pull_command(
    "give_up_merge", "End a merge that cannot be", GiveUp, type(None), CARRY_OUT_MERGES
)
