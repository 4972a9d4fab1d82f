import msgspec

from domain.access import the_repo
from domain.blobs import Blob
from domain.git.lfs import LargeFiles
from domain.git.model import GitState, RefUpdate
from domain.git.push import Inspection
from domain.inputs import Input
from domain.operations import Command, Query
from domain.repos.operations import MANAGE_REPOS, READ_REPOS, RepoLocator
from domain.roles import Capability, Rank

PUSH_REPOS = Capability("repo.push", Rank.WRITER)


class Push(Input, frozen=True):
    repo: RepoLocator
    updates: list[RefUpdate]
    atomic: bool = False
    # As given by `git push -o`.
    options: list[str] = msgspec.field(default_factory=list)
    # Filled in by the quarantine, never by a client.
    inspection: Inspection = Inspection()
    is_import: bool = False


class PushResult(msgspec.Struct):
    refused: dict[str, str]


class ReadRefs(Input, frozen=True):
    repo: RepoLocator


class Compact(Input, frozen=True):
    repo: RepoLocator
    replaced: list[str]
    # The new pack leaves out whatever these hold, so they must still be there.
    kept: list[str]
    pack: Blob


class AddLargeFile(Input, frozen=True):
    repo: RepoLocator
    blob: Blob


PUSH = Command(
    name="git.push",
    help="Move refs, if each still has the value that the pusher saw",
    input=Push,
    output=PushResult,
    capability=PUSH_REPOS,
    resource=the_repo,
)

READ_REFS = Query(
    name="git.read_refs",
    help="Read a repository's refs and packs",
    input=ReadRefs,
    output=GitState,
    capability=READ_REPOS,
    resource=the_repo,
)

COMPACT = Command(
    name="git.compact",
    help="Replace many small packs with one",
    input=Compact,
    output=bool,
    capability=MANAGE_REPOS,
    resource=the_repo,
)

ADD_LARGE_FILE = Command(
    name="git.add_large_file",
    help="Record a Git LFS object that has been stored",
    input=AddLargeFile,
    output=type(None),
    capability=PUSH_REPOS,
    resource=the_repo,
)

READ_LARGE_FILES = Query(
    name="git.read_large_files",
    help="Read which Git LFS objects a repository has",
    input=ReadRefs,
    output=LargeFiles,
    capability=READ_REPOS,
    resource=the_repo,
)
