import pytest

from tests.support.ci import Probe
from tests.support.pulls import Team


@pytest.fixture
def team(org, work):
    return Team(org, work)


@pytest.fixture
def probe(team):
    return Probe(team.admin)
