import pytest

from tests.support.automations import end_runs, provider, workers  # noqa: F401


@pytest.fixture
def org(org):
    yield org
    end_runs(org)
