import pytest

from tests.support.threads import Thread


@pytest.fixture
def ana(org):
    return org.add("ana", "writer")


@pytest.fixture
def thread(ana):
    return Thread(ana)
