import pytest

from tests.support.automations import end_runs, provider, workers  # noqa: F401
from tests.support.pulls import Team


@pytest.fixture
def org(org):
    yield org
    end_runs(org)


@pytest.fixture
def team(org, work):
    return Team(org, work)


@pytest.fixture
def ana(org):
    return org.add("ana", "writer")
