"""Most tests share one running installation, and each has an organisation of its own in it."""

import shutil
import subprocess
from contextlib import nullcontext, suppress

import psutil
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from tests.support.browser import launch_chromium
from tests.support.cluster import Cluster
from tests.support.git import WorkTree
from tests.support.people import Organisation
from tests.support.programs import conda_programs
from tests.support.pulls import Team
from tests.support.server import Server, eventually
from tests.support.services import USES_CLUSTER, USES_CONTAINERS, container_stack, running_s3
from tests.support.shells import programs, shell  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    # Longer than a Unix socket's path may be, and with spaces.
    data = tmp_path_factory.mktemp("server") / ("a long name " * 9 + "for the data")
    stack = container_stack() if USES_CONTAINERS else nullcontext({})
    kind = Cluster if USES_CLUSTER else Server
    # Tests of hosted runs start workers of their own, each with the provider that it needs.
    model = {"MYELIN_MODEL_PROVIDER": "scripted", "MYELIN_MODEL": "-", "MYELIN_HOSTED_RUNS": "0"}
    with stack as services, kind(data, **services, **model) as running:
        yield running


@pytest.fixture(scope="session")
def _spare(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("spare") / "data") as running:
        yield running


@pytest.fixture
def spare_server(_spare):
    """For tests that kill, freeze or restart its processes, and leave its data sound."""
    if _spare.process.poll() is not None:
        _spare.start()
    eventually(_spare.is_whole)
    yield _spare
    with suppress(psutil.Error):
        for process in _spare.processes():
            process.resume()


@pytest.fixture
def own_server(tmp_path):
    """For tests that need a new installation, or ruin theirs. It has the embedded services."""
    with Server(tmp_path / "data") as running:
        yield running


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with running_s3(tmp_path_factory.mktemp("s3")) as running:
        yield running


@pytest.fixture
def org(server):
    return Organisation(server)


@pytest.fixture
def admin(org):
    return org.admin


@pytest.fixture
def ana(org):
    return org.add("ana", "writer")


@pytest.fixture
def bo(org):
    return org.add("bo", "writer")


@pytest.fixture
def team(org, work):
    return Team(org, work)


@pytest.fixture
def work(tmp_path):
    """A git repository with one commit on main."""
    tree = WorkTree.init(tmp_path / "work")
    tree.commit({"README.md": "# Hello\n"}, "Say hello")
    return tree


@pytest.fixture
def remote(admin):
    """The address of the empty repository platform/api, with the owner's token in it."""
    admin.post("/projects/DX/repos", name="platform/api")
    return admin.remote("platform/api")


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def browse(browser):
    """Opens a new browser profile, signed in as the person if one is given."""
    contexts, complaints = [], []

    def note(message):
        if "Content Security Policy" in message.text:
            complaints.append(message.text)

    def open_page(person=None):
        contexts.append(browser.new_context())
        page = contexts[-1].new_page()
        page.on("console", note)
        page.on("pageerror", complaints.append)
        page.on("dialog", complaints.append)
        if person:
            page.goto(person.sign_in_link())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def with_lfs(work):
    """Has `work`, and the clones that it makes, use the real git-lfs."""
    work.environment["PATH"] += f":{conda_programs('git-lfs ==3.7.1')}"
    work.environment["GIT_CONFIG_GLOBAL"] = str(work.path.with_name("gitconfig"))
    work.git("lfs", "install")
    work.git("lfs", "track", "*.bin")


@pytest.fixture
def ssh(tmp_path, work):
    """Makes a key for a person, and has `work` use it. Returns the ssh command."""
    found = shutil.which("ssh")
    place = "" if found else f"{conda_programs('openssh')}/"

    def use_key_of(person):
        key = tmp_path / f"{person.name}-key"
        subprocess.run([f"{place}ssh-keygen", "-qN", "", "-t", "ed25519", "-f", key], check=True)
        person.key = person.post("/ssh-keys", public_key=key.with_suffix(".pub").read_text())
        options = f"-oUserKnownHostsFile={tmp_path}/hosts -oStrictHostKeyChecking=accept-new"
        command = f"{place}ssh -F none -i {key} -oIdentitiesOnly=yes -oBatchMode=yes {options}"
        work.environment["GIT_SSH_COMMAND"] = command
        return command.split()

    return use_key_of
