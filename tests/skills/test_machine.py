"""The files and the spool on a person's machine, against a stand-in for the Edge."""

import shutil
from types import SimpleNamespace

import pytest

from client.skills import directory, spool
from domain.skills.files import SkillFile
from domain.skills.operations import STAGE, Count, Finding, SkillFiles, Stage


@pytest.fixture(autouse=True)
def _on_the_laptop(machine, monkeypatch):
    for name, value in machine().items():
        monkeypatch.setenv(name, value)


def sync(**bodies):
    files = SkillFiles("ada", [SkillFile(name, name, "-", body) for name, body in bodies.items()])
    return directory.sync(SimpleNamespace(call=lambda *_: files))


def file_of(name):
    return directory.skills_directory() / name / "SKILL.md"


def test_going_back_to_the_version_before_is_an_edit():
    sync(release="Tag")
    before = file_of("release").read_text()
    sync(release="Tag, and a correction")
    file_of("release").write_text(before)
    assert sync(release="Tag, and two corrections").kept == [str(file_of("release"))]
    assert file_of("release").read_text() == before


def test_a_copy_under_another_name_is_the_persons_own():
    sync(release="Tag")
    shutil.copytree(file_of("release").parent, file_of("mine").parent)
    assert sync(release="Sign").written == sync().removed == [str(file_of("release"))]
    assert (sync().removed, file_of("mine").read_text()[-3:]) == ([], "Tag")


def test_a_link_is_left_alone(tmp_path):
    sync(release="Tag")
    file_of("release").rename(tmp_path / "dotfile")
    file_of("release").symlink_to(tmp_path / "dotfile")
    assert sync(release="Sign").kept == sync().kept == [str(file_of("release"))]
    assert file_of("release").read_text().endswith("Tag")


def test_a_failed_write_holds_back_no_other_and_is_made_good(monkeypatch):
    def write(path, content, really=directory.write_privately):
        if path == file_of("first"):
            raise PermissionError(13, "Permission denied")
        really(path, content)

    sync(first="Old", second="Old")
    with monkeypatch.context() as patch:
        patch.setattr(directory, "write_privately", write)
        done = sync(first="New", second="New")
    assert done.failed == [f"{file_of('first')}: Permission denied"]
    assert done.written == [str(file_of("second"))]
    assert sync(first="Newer", second="New").written == [str(file_of("first"))]


def test_what_waits_outlives_a_token_and_a_damaged_entry_and_goes_to_no_one_else(tmp_path):
    def signed_in(name):
        def call(operation, _):
            return Count(1) if operation is STAGE else SimpleNamespace(id=name)

        return SimpleNamespace(edge="edge", call=call)

    assert spool.deliver(signed_in("ada"), "old token") == 0
    spool.hold(spool.Entry("old token", "s", None, Stage("s", [Finding("sequence", "A", "B")])))
    spool.hold(spool.Entry("old token", "s", "no\0path"))
    (tmp_path / "laptop/state/myelin/sessions/00.json").write_text('{"destin')
    assert spool.deliver(signed_in("bo"), "another's token") == 0
    assert spool.deliver(signed_in("ada"), "new token") == 1
