"""Git at its extremes, for Myelin alone: `python -m benchmarks.git_limits`."""

import io
import os
import re
import resource
import statistics
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from dulwich.object_format import SHA1
from dulwich.objects import Blob, Commit, ShaFile, Tree
from dulwich.pack import write_pack_objects
from dulwich.protocol import pkt_line

from benchmarks.git import milliseconds
from domain.git.names import NO_OBJECT
from tests.support.git import WorkTree
from tests.support.people import Organisation, Person
from tests.support.server import Server

PUSHES = 5000
REFS = 20_000
FILES = 15_000
SAMPLES = 40


def new_repository(person: Person, directory: Path, name: str) -> WorkTree:
    person.post("/projects/DX/repos", name=name)
    work = WorkTree.init(directory / name)
    work.commit({"README.md": "# Hello\n"})
    work.git("remote", "add", "origin", person.remote(name))
    work.git("push", "--set-upstream", "origin", "main")
    return work


def _commit_on(parent: str, number: int) -> list[ShaFile]:
    blob, tree, commit = Blob.from_string(b"Note %d\n" % number), Tree(), Commit()
    tree.add(b"README.md", 0o100644, blob.id)
    commit.tree, commit.parents, commit.message = tree.id, [parent.encode()], b"Take a note"
    commit.author = commit.committer = b"Test Author <author@example.test>"
    commit.author_time = commit.commit_time = int(time.time())
    commit.author_timezone = commit.commit_timezone = 0
    return [commit, tree, blob]


def send_push(person: Person, name: str, commands: list[str], objects: list[ShaFile]) -> None:
    """A real push without a git client, which needs minutes to line up 20,000 new refs."""
    pack = io.BytesIO()
    write_pack_objects(pack.write, objects, object_format=SHA1)
    lines = [f"{commands[0]}\0report-status", *commands[1:]]
    request = b"".join(pkt_line(line.encode()) for line in lines) + b"0000" + pack.getvalue()
    report = person.http.post(
        f"/git/{person.org_name}/{name}.git/git-receive-pack", content=request
    )
    assert report.text.count("ok refs/") == len(commands), report.text


def push_a_note(person: Person, name: str, ref: str, tip: str, number: int) -> str:
    objects = _commit_on(tip, number)
    send_push(person, name, [f"{tip} {objects[0].id.decode()} {ref}"], objects)
    return objects[0].id.decode()


def small_pushes(person: Person, directory: Path) -> None:
    labels = {
        "new": "a new repository",
        "aged": f"after {PUSHES:,} pushes",
        "tagged": f"{REFS:,} refs to one commit",
        "wide": f"{REFS:,} refs to commits of their own",
    }
    trees = {name: new_repository(person, directory, name) for name in labels}
    tips = {name: work.git("rev-parse", "HEAD") for name, work in trees.items()}
    for number in range(PUSHES):
        tips["aged"] = push_a_note(person, "aged", "refs/heads/main", tips["aged"], number)
    trees["aged"].git("pull", "--ff-only")
    builds = [_commit_on(tips["wide"], number) for number in range(REFS)]
    targets = {"tagged": [tips["tagged"]] * REFS, "wide": [one[0].id.decode() for one in builds]}
    for name, objects in (("tagged", []), ("wide", [one for build in builds for one in build])):
        tags = [f"{NO_OBJECT} {tip} refs/tags/build-{n}" for n, tip in enumerate(targets[name])]
        send_push(person, name, tags, objects)
    for work in trees.values():
        work.git("push", "origin", "main:direct")

    def push_directly(name: str, number: int) -> None:
        person.http.get(f"/git/{person.org_name}/{name}.git/info/refs?service=git-receive-pack")
        tips[name] = push_a_note(person, name, "refs/heads/direct", tips[name], -number)

    whole, client, served = defaultdict(list), defaultdict(list), defaultdict(list)
    for number in range(1, SAMPLES + 1):
        for name, work in trees.items():
            work.commit({"note": str(number)})
            before = _used_by_children()
            whole[name].append(milliseconds(work.git, "push"))
            client[name].append(_used_by_children() - before)
            served[name].append(milliseconds(push_directly, name, number))
    for name, label in labels.items():
        print(f"One-commit push, {label}: {_beside_new(whole, name)} for git push,", end=" ")
        print(f"{_beside_new(client, name)} of processor time in the git client,", end=" ")
        print(f"{_beside_new(served, name)} for the server's two answers")


def _used_by_children() -> float:
    """Milliseconds of the ended ones, so of git and not of the server."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def _beside_new(samples: dict[str, list[float]], name: str) -> str:
    median = statistics.median(samples[name])
    return f"{median:.0f} ms ({median / statistics.median(samples['new']):.1f}x)"


def a_vast_pull_request(person: Person, directory: Path) -> None:
    work = new_repository(person, directory, "vast")
    work.git("checkout", "-b", "topic")
    work.commit({f"part{n % 100}/file{n}.txt": f"File {n}\n" * 20 for n in range(FILES)})
    work.git("checkout", "main")
    work.commit({"README.md": "# The base has moved on\n"})
    work.git("push", "origin", "main", "topic")
    opening = partial(person.post, "/repos/vast/pulls", head="topic", title="Everything")
    print(f"{FILES:,} files: creating the pull request {milliseconds(opening):.0f} ms")

    def visit(part: str, expected: str) -> None:
        assert expected in person.http.get(f"/{person.org_name}/repos/vast/-/pulls/1{part}").text

    for part, expected in (("", "Ready to merge"), ("/files", "This page lists files 1 to 300")):
        first, again = (milliseconds(visit, part, expected) for _ in range(2))
        print(f"{FILES:,} files: page {part or '/'} {first:.0f} ms at first, then {again:.0f} ms")


def a_gigabyte(server: Server, person: Person, directory: Path) -> None:
    work = new_repository(person, directory, "huge")
    work.git("config", "core.compression", "0")
    work.git("config", "core.bigFileThreshold", "1m")
    for number in range(128):
        (work.path / f"noise{number}").write_bytes(os.urandom(8 << 20))
    work.commit({})
    push = milliseconds(work.git, "push")
    clone = milliseconds(WorkTree.clone, person.remote("huge"), directory / "back", "--bare")
    assert WorkTree(directory / "back").git("rev-parse", "main") == work.git("rev-parse", "main")
    status = Path(f"/proc/{server.child('edge').pid}/status").read_text()
    peak = int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024 / 1e6
    print(f"1 GiB: push {push / 1000:.1f} s, clone {clone / 1000:.1f} s, Edge's peak {peak:.0f} MB")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as scratch,
        Server(Path(scratch) / "myelin") as running,
    ):
        owner = Organisation(running).admin
        small_pushes(owner, Path(scratch))
        a_vast_pull_request(owner, Path(scratch))
        a_gigabyte(running, owner, Path(scratch))
