import pytest

from tests.support.jobs import Repository
from tests.support.people import Organisation
from tests.support.sandboxes import require_gvisor
from tests.support.server import Server


@pytest.fixture(scope="session")
def ci_server(tmp_path_factory):
    """An installation with its built-in runner, under small limits."""
    require_gvisor()
    settings = {
        "MYELIN_RUNNER_JOBS": "2",
        "MYELIN_RUNNER_MEMORY_MB": "400",
        "MYELIN_RUNNER_PROCESSES": "40",
        "MYELIN_RUNNER_DISK_MB": "50",
    }
    with Server(tmp_path_factory.mktemp("ci") / "the data", **settings) as running:
        yield running


@pytest.fixture
def repository(ci_server, work):
    return Repository(Organisation(ci_server).admin, work)
