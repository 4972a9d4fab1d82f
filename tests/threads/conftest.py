import pytest

from tests.support.threads import Thread


@pytest.fixture
def thread(ana):
    return Thread(ana)
