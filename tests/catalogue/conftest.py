import pytest

from tests.catalogue.furnished import Furnished, installation
from tests.support.git import WorkTree
from tests.support.people import Organisation


@pytest.fixture(scope="session")
def _installation(tmp_path_factory):
    with installation(tmp_path_factory.mktemp("catalogue")) as running:
        yield running


@pytest.fixture
def org(_installation):
    return Organisation(_installation[0])


@pytest.fixture
def furnished(org, _installation, tmp_path):
    return Furnished(org, _installation[1], WorkTree.init(tmp_path / "work"))
