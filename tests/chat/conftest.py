import pytest

from tests.support.chat import make_room


@pytest.fixture
def room(admin):
    return make_room(admin, topic="Release coordination")
