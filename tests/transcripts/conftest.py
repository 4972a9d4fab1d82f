"""An installation with a scripted model, which may connect to itself and to one receiver."""

import json

import pytest

from tests.support.receivers import Receiver
from tests.support.server import Server


@pytest.fixture(scope="session")
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture(scope="session")
def server(tmp_path_factory, receiver):
    home = tmp_path_factory.mktemp("transcripts")
    model = {"MYELIN_MODEL_PROVIDER": "scripted", "MYELIN_MODEL": str(home / "turns.json")}
    installation = Server(home / "data", **model)
    allowed = f"{receiver.address} 127.0.0.1:{installation.port}"
    installation.environment["MYELIN_EGRESS_ALLOW"] = allowed
    with installation:
        yield installation


@pytest.fixture
def model_says(server):
    def play(*turns):
        (server.data.parent / "turns.json").write_text(json.dumps(turns))

    return play
