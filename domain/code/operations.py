"""Reading a repository's files, history and refs."""

from typing import Annotated, Literal

from msgspec import Meta

from domain.access import the_repo
from domain.code.diffs import Comparison, Diff, FileDiff
from domain.code.views import Blame, Commit, Contents, Download, NamedRef, Revision
from domain.inputs import Input, Limit, about, rule
from domain.operations import Output, Page, Query, Request, Route
from domain.repos.model import Repo
from domain.repos.operations import READ_REPOS, RepoLocator
from domain.tools.declaration import Tool

RefName = Annotated[str, Meta(max_length=4096)]
Ref = Annotated[RefName, about("A branch, tag or commit id; else the default branch")]
FilePath = Annotated[str, Meta(max_length=4096), about("A path from the repository's root")]
CommitId = Annotated[str, rule("must be a full commit id", r"^[0-9a-f]{40}$", 40)]

_NEXT = about("The `next_cursor` of the previous page")
_FROM_A_PAGE = "must be the next_cursor of the previous page"
Offset = Annotated[str, rule(_FROM_A_PAGE, r"^[0-9]+$", 9), _NEXT]
HistoryCursor = Annotated[str, rule(_FROM_A_PAGE, r"^[0-9a-f]{40}\.[0-9]+$", 50), _NEXT]


class ReadPath(Input, frozen=True):
    repo: RepoLocator
    ref: Ref = ""
    path: FilePath = ""


class ReadContents(ReadPath, frozen=True):
    cursor: Offset | None = None


class ReadArchive(Input, frozen=True):
    repo: RepoLocator
    ref: Ref
    format: Literal["tar.gz", "zip"]


class ListCommits(ReadPath, frozen=True):
    exclude: Annotated[RefName, about("Leave out the history of this ref")] = ""
    limit: Limit = 50
    cursor: HistoryCursor | None = None


class ViewCommit(Input, frozen=True):
    repo: RepoLocator
    ref: Ref


class Compare(Input, frozen=True):
    repo: RepoLocator
    head: Ref
    base: Ref = ""


class ReadDiff(Input, frozen=True):
    repo: RepoLocator
    head: CommitId
    base: Annotated[CommitId, about("Without it, every file counts as added")] | None = None
    limit: Limit = 300
    cursor: Offset | None = None


class ReadFileDiff(Input, frozen=True):
    repo: RepoLocator
    head: CommitId
    path: FilePath
    base: CommitId | None = None


class ListRefs(Input, frozen=True):
    repo: RepoLocator
    search: Annotated[RefName, about("Only names that hold this text")] = ""
    limit: Limit = 100
    cursor: Annotated[RefName, _NEXT] | None = None


def _read(
    name: str,
    description: str,
    request: type[Request],
    output: type[Output],
    path: str | None = None,
    cli: str | None = None,
    tool: Tool | None = None,
) -> Query[Request, Repo, Output]:
    return Query(
        name=f"git.{name}",
        help=description,
        input=request,
        output=output,
        capability=READ_REPOS,
        resource=the_repo,  # type: ignore[arg-type]  # Every input here has `repo`.
        routes=(Route("GET", "/repos/{repo}" + path),) if path else (),
        cli=cli,
        positionals=("repo",),
        tool=tool,
    )


READ_CONTENTS = _read(
    "read_contents",
    "Read a file or a directory",
    ReadContents,
    Contents,
    "/contents",
    tool=Tool(
        ("repo", "path", "ref", "cursor"),
        name="git.read_file",
        help="Read a file or list a directory. For a directory, cursor is how many entries to skip",
        long_text="text",
    ),
)
READ_RAW = _read("read_raw", "Download a file's bytes", ReadPath, Download)
READ_ARCHIVE = _read("read_archive", "Download all files of a commit", ReadArchive, Download)
BLAME = _read("blame", "Find the commit that last changed each line", ReadPath, Blame, "/blame")
LIST_COMMITS = _read(
    "list_commits",
    "List commits, newest first",
    ListCommits,
    Page[Commit],
    "/commits",
    "repo log",
    Tool(("repo", "ref", "path", "limit", "cursor")),
)
VIEW_COMMIT = _read("view_commit", "Show a commit", ViewCommit, Commit, "/commits/{ref}")
VIEW_REVISION = _read("view_revision", "Find what a name stands for", ViewCommit, Revision)
COMPARE = _read("compare", "Find where two refs diverged", Compare, Comparison, "/compare")
READ_DIFF = _read("read_diff", "List the files that differ in two commits", ReadDiff, Diff, "/diff")
READ_FILE_DIFF = _read(
    "read_file_diff", "Read one file's changed lines", ReadFileDiff, FileDiff, "/diff/file"
)
LIST_BRANCHES = _read(
    "list_branches",
    "List branches",
    ListRefs,
    Page[NamedRef],
    "/branches",
    "repo branch list",
    Tool(("repo", "search", "limit", "cursor")),
)
LIST_TAGS = _read("list_tags", "List tags", ListRefs, Page[NamedRef], "/tags", "repo tag list")
