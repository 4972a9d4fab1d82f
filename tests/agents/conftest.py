import pytest

from tests.support.pulls import Team


@pytest.fixture
def team(org, work):
    return Team(org, work)


@pytest.fixture
def ana(org):
    return org.add("ana", "writer")
