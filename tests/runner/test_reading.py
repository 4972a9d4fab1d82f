"""Of what people write for the runner: patterns, versions and environment files."""

import hashlib
import io
from datetime import date
from types import SimpleNamespace

import pytest

from domain.ci.logs import GROUP_END, GROUP_START
from domain.redaction import Redactor
from runners.ci.actions.versions import conda_version, node_alias, version_in_file
from runners.ci.file_tool import Patterns, hash_files, pack_cache, unpack_cache
from runners.ci.journal import Journal
from runners.ci.output import OutputReader
from runners.ci.scripts import read_assignments
from runners.ci.workplace import StepFailed
from tests.support.server import run_async


def test_patterns_are_those_of_githubs_actions(tmp_path, monkeypatch):
    for name in ("a.txt", "b.py", "src/c.txt", "src/deep/d.txt", "src/.hidden", "srcs/e.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "src" / "loop").symlink_to(tmp_path / "src")
    monkeypatch.chdir(tmp_path)

    def found(*lines, hidden=True):
        paths = Patterns(list(lines)).paths(follow_links=True, hidden=hidden)
        return [path.rpartition("/")[2] for path in paths if "." in path.rpartition("/")[2]]

    assert found("*.txt") == ["a.txt"]
    assert found("**/*.txt", "# a comment", "!src/deep") == ["a.txt", "c.txt", "e.txt"]
    assert found("src/") == found("./src/**") == [".hidden", "c.txt", "d.txt"]
    assert found("src", hidden=False) == ["c.txt", "d.txt"]
    assert found("[!a].p?", "missing") == ["b.py"]
    assert hash_files(["*.txt"]) == hashlib.sha256(hashlib.sha256(b"a.txt").digest()).hexdigest()
    assert hash_files(["missing", "/etc/passwd"]) == ""


def test_a_cache_replaces_the_files_and_links_that_are_in_its_way(tmp_path, monkeypatch):
    cached, other, archive = tmp_path / "cached", tmp_path / "other", io.BytesIO()
    cached.mkdir()
    for name in ("soft", "hard"):
        (cached / name).write_text("cached")
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout", SimpleNamespace(buffer=archive))
        pack_cache([str(cached)])
    other.write_text("other")
    for path in cached.iterdir():
        path.unlink()
    (cached / "soft").symlink_to(other)
    (cached / "hard").hardlink_to(other)

    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BytesIO(archive.getvalue())))
    unpack_cache()
    assert [path.read_text() for path in cached.iterdir()] == ["cached", "cached"]
    assert other.read_text() == "other"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("3.10", "3.10.*"),
        ("3.x", "3.*"),
        ("v20.11.1", "20.11.1.*"),
        (">= 3.9, <3.13", ">=3.9,<3.13"),
        ("^18.2 || >20", ">=18.2,18.*|>=21"),
        ("~=3.11.2", ">=3.11.2,3.11.*"),
        ("pypy3.10", None),
        ("3.12[channel=other]", None),
    ],
)
def test_versions(written, meant):
    assert conda_version(written) == meant


def test_versions_in_files_and_by_name():
    assert version_in_file(".nvmrc", "# ours\r\nlts/iron\r\n", "nodejs") == "lts/iron"
    assert node_alias("lts/Iron", date(2027, 1, 1)) == "20"
    assert node_alias("lts/*", date(2027, 1, 1)) == "26"
    assert version_in_file(".tool-versions", "python 3.12\nnodejs 22\n", "nodejs") == "22"
    assert (
        version_in_file("pyproject.toml", '[project]\nrequires-python=">=3.9"', "python") == ">=3.9"
    )
    assert version_in_file("package.json", '{"engines": {"node": "^20"}}', "nodejs") == "^20"
    assert version_in_file("package.json", "[", "nodejs") == ""


def test_environment_files():
    text = "a=1=2<<3\n\nb<<END\nx=y\n\nEND\nempty=\n"
    assert read_assignments("GITHUB_ENV", text) == {"a": "1=2<<3", "b": "x=y\n", "empty": ""}
    for wrong in ("a<<END\nx\n", "word", "=1"):
        with pytest.raises(StepFailed, match="GITHUB_ENV"):
            read_assignments("GITHUB_ENV", wrong)


@pytest.mark.parametrize("secret", ["hush%25hush", "hush,hush=1", "hush::hush", "hush<<hush"])
def test_a_secret_that_is_taken_apart_as_a_command_stays_hidden(secret):
    told = []

    async def tell(_, report):
        told.append(report)

    journal = Journal(SimpleNamespace(id="lease", tell=tell), Redactor([secret]), 1 << 20)
    journal.start_step("Step")
    reader = OutputReader(journal)
    for command in ("::group::{0}", "::error title={0}::bad {0}", "::set-output name=a::{0}"):
        reader.feed(f"{command.format(secret)}\n".encode())
    with pytest.raises(StepFailed) as failure:
        read_assignments("GITHUB_ENV", f"{secret}\nword")
    journal.finish("failed", str(failure.value), reader.outputs)
    run_async(journal.deliver())
    assert "hush" not in repr(told)
    assert (told[-1].annotations[0].title, told[-1].annotations[0].message) == ("***", "bad ***")


def test_a_group_is_marked_in_the_log_for_the_page_to_fold():
    told = []

    async def tell(_, report):
        told.append(getattr(report, "content", b""))

    journal = Journal(SimpleNamespace(id="lease", tell=tell), Redactor([]), 1 << 20)
    journal.start_step("Step")
    OutputReader(journal).feed(b"::group::Install\ninside\n::endgroup::\nafter\n")
    journal.finish("succeeded", "", {})
    run_async(journal.deliver())
    log = b"".join(told).decode()
    assert log == f"{GROUP_START}\x1b[1mInstall\x1b[0m\ninside\n{GROUP_END}after\n"
