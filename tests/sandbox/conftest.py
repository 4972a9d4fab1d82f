import pytest

from tests.support.sandboxes import working_sandboxes


@pytest.fixture(scope="session", params=["gvisor", "bubblewrap"])
def sandboxes(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("sandboxes") / ("a long name " * 9 + "with spaces")
    return working_sandboxes(directory, request.param)
