"""One pull request: which of its pages an address means, its conversation, and its forms."""

import re
from typing import Any

from domain.code.edit_operations import CREATE_BRANCH, DELETE_BRANCH
from domain.code.operations import LIST_COMMITS
from domain.errors import NotFound, Refusal
from domain.fields import repeatable_fields
from domain.operations import Command
from domain.pulls import merge_operations, operations, review_operations
from domain.pulls.operations import VIEW_PULL
from domain.pulls.views import Comment, PullRequestInFull
from domain.repos.operations import Repository
from edge.web import templating
from edge.web.pulls import files
from edge.web.pulls.lists import repo_list
from edge.web.pulls.opening import new_pull
from edge.web.pulls.pages import member_names, pull_home, render_pull
from edge.web.references import surroundings_of
from edge.web.repos import repo_page
from edge.web.visit import Page, Visit

COMMITS_SHOWN = 250

_OWN_PAGE = re.compile(r"/files?(\?[!-~]*)?")

# By a form's `action`. It sends whichever of the command's fields it has.
_ACTIONS: dict[str, Command[Any, Any, Any]] = {
    "edit": operations.EDIT_PULL,
    "close": operations.CLOSE_PULL,
    "reopen": operations.REOPEN_PULL,
    "comment": review_operations.ADD_COMMENT,
    "edit-comment": review_operations.EDIT_COMMENT,
    "delete-comment": review_operations.DELETE_COMMENT,
    "resolve": review_operations.RESOLVE_THREAD,
    "unresolve": review_operations.UNRESOLVE_THREAD,
    "review": review_operations.SUBMIT_REVIEW,
    "dismiss": review_operations.DISMISS_REVIEW,
    "apply": review_operations.APPLY_SUGGESTIONS,
    "viewed": review_operations.MARK_VIEWED,
    "merge": merge_operations.MERGE_PULL,
    "update-branch": merge_operations.UPDATE_BRANCH,
    "cancel-merge": merge_operations.CANCEL_MERGE,
    "delete-branch": DELETE_BRANCH,
    "restore-branch": CREATE_BRANCH,
}


@repo_page("pulls", "GET", "POST")
async def any_pull_page(visit: Visit, repo: Repository, rest: str) -> Page:
    number, _, part = rest.partition("/")
    if not number:
        return await repo_list(visit, repo)
    if number == "new":
        return await new_pull(visit, repo)
    if part not in _PARTS or not number.isdecimal():
        raise NotFound("There is nothing at this address")

    refusal = None
    if visit.request.method == "POST":
        try:
            return await _act(visit, repo, number)
        except Refusal as error:
            refusal = error
    pull = await visit.query(VIEW_PULL, repo=repo.id, number=number)
    if refusal:
        return await _conversation(visit, repo, pull, refusal)
    return await _PARTS[part](visit, repo, pull)


async def _act(visit: Visit, repo: Repository, number: str) -> Page:
    command = _ACTIONS.get(visit.form.get("action", ""))
    if command is None:
        raise Refusal("This form is not one of this page's")
    fields = _filled_in(visit, command) | {"repo": repo.id}
    if "number" in command.input.__struct_fields__:
        fields["number"] = number
    output = await visit.execute(command, **fields)
    back = visit.form.get("back", "")
    page = back if _OWN_PAGE.fullmatch(back) else ""
    spot = f"#comment-{output.id}" if isinstance(output, Comment) else ""
    return templating.redirect(pull_home(visit, repo, number) + page + spot)


def _filled_in(visit: Visit, command: Command[Any, Any, Any]) -> dict[str, object]:
    """An empty field was left out, except that a description may be emptied.

    So was one that still is as the page showed it, since it may have changed meanwhile.
    """
    posted, lists = visit.posted(*command.input.__struct_fields__), repeatable_fields(command.input)
    fields: dict[str, object] = {
        name: [value] if name in lists else value
        for name, value in posted.items()
        if (value or name == "body") and value != visit.form.get(f"shown.{name}")
    }
    # A form has one value for a name, so tick boxes for a list are named `LIST.ITEM`.
    for name in lists:
        if ticked := [value for key, value in visit.form.items() if key.startswith(f"{name}.")]:
            fields[name] = ticked
    return fields


async def _conversation(
    visit: Visit, repo: Repository, pull: PullRequestInFull, refusal: Refusal | None = None
) -> Page:
    askable = sorted(set(member_names(visit, repo)) - {pull.author, *pull.requested_reviewers})
    return render_pull(
        visit,
        repo,
        pull,
        "conversation",
        refusal,
        version=len(pull.versions),
        askable=askable,
        surroundings=await surroundings_of(visit, pull.ref),
        reviews={review.id: review for review in pull.reviews},
        threads={thread.id: thread for thread in pull.threads},
    )


async def _commits(visit: Visit, repo: Repository, pull: PullRequestInFull) -> Page:
    commits = None
    if pull.merge_base:
        span = {"ref": pull.head_commit, "exclude": pull.merge_base, **visit.asked("cursor")}
        commits = await visit.query(LIST_COMMITS, repo=repo.id, limit=COMMITS_SHOWN, **span)
    return render_pull(visit, repo, pull, "commits", version=len(pull.versions), commits=commits)


_PARTS = {"": _conversation, "commits": _commits, "files": files.files, "file": files.one_file}
