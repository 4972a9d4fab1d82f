"""Changing files and branches without a clone."""

from typing import Annotated

from msgspec import Meta

from domain.access import the_repo
from domain.code.operations import CommitId, FilePath, Ref, RefName
from domain.code.views import NewTag, RefChange
from domain.git.operations import PUSH_REPOS
from domain.inputs import Input, about
from domain.operations import Command, Route
from domain.repos.operations import RepoLocator
from domain.tools.declaration import Tool

MAX_TEXT_BYTES = 1 << 20
FIRST_BRANCH = "main"

BranchName = Annotated[RefName, about("The branch's name")]


class ChangeFile(Input, frozen=True, kw_only=True):
    repo: RepoLocator
    path: FilePath
    branch: Annotated[RefName, about("The branch to commit to; else the default branch")] = ""
    base: (
        Annotated[CommitId, about("The `commit` that reading it gave; needed unless it is new")]
        | None
    ) = None
    new_branch: Annotated[RefName, about("Commit to this new branch, which starts at base")] = ""
    message: Annotated[str, Meta(max_length=65_536), about("The commit's message")] = ""


class SaveFile(ChangeFile, frozen=True, kw_only=True):
    text: Annotated[str, about("The whole of the file's new text")]
    from_path: Annotated[FilePath, about("The file's path at base, if it is moving")] = ""
    keep_endings: Annotated[bool, about("Keep the file's line endings and byte order mark")] = False


class CreateBranch(Input, frozen=True):
    repo: RepoLocator
    name: BranchName
    start: Ref = ""


class CreateTag(Input, frozen=True):
    repo: RepoLocator
    name: Annotated[RefName, about("The tag's name")]
    start: Ref = ""


class DeleteBranch(Input, frozen=True):
    repo: RepoLocator
    name: BranchName
    commit: Annotated[CommitId, about("Refuse unless the branch is still here")] | None = None


SAVE_FILE = Command(
    name="git.save_file",
    help="Commit a new or changed text file, unless someone else has changed it",
    input=SaveFile,
    output=RefChange,
    capability=PUSH_REPOS,
    resource=the_repo,
    routes=(Route("PUT", "/repos/{repo}/contents"),),
    tool=Tool(
        ("repo", "path", "text", "branch", "new_branch", "base", "message"),
        name="git.write_file",
        help="Commit a text file. Work on a new_branch and open a pull request: "
        "the default branch and protected ones need a person's approval",
    ),
)

DELETE_FILE = Command(
    name="git.delete_file",
    help="Commit a file's deletion, unless someone else has changed it",
    input=ChangeFile,
    output=RefChange,
    capability=PUSH_REPOS,
    resource=the_repo,
    routes=(Route("DELETE", "/repos/{repo}/contents"),),
    tool=Tool(("repo", "path", "base", "branch", "new_branch", "message")),
)

CREATE_BRANCH = Command(
    name="git.create_branch",
    help="Create a branch",
    input=CreateBranch,
    output=RefChange,
    capability=PUSH_REPOS,
    resource=the_repo,
    routes=(Route("POST", "/repos/{repo}/branches", 201),),
    cli="repo branch create",
    positionals=("repo", "name"),
)

DELETE_BRANCH = Command(
    name="git.delete_branch",
    help="Delete a branch",
    input=DeleteBranch,
    output=RefChange,
    capability=PUSH_REPOS,
    resource=the_repo,
    routes=(Route("DELETE", "/repos/{repo}/branches/{name}"),),
    cli="repo branch delete",
    positionals=("repo", "name"),
)

CREATE_TAG = Command(
    name="git.create_tag",
    help="Create a lightweight tag",
    input=CreateTag,
    output=NewTag,
    capability=PUSH_REPOS,
    resource=the_repo,
    routes=(Route("POST", "/repos/{repo}/tags", 201),),
    cli="repo tag create",
    positionals=("repo", "name"),
)
