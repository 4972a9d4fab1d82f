import pytest

from tests.support.ci import Probe


@pytest.fixture
def probe(team):
    return Probe(team.admin)
