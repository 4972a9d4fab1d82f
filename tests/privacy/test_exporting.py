from commands.privacy.exporting import _Opener
from tests.support.server import run_async


def test_a_runs_inputs_are_not_taken_for_an_attached_file():
    started = {"inputs": {"blob": "data/2027.tar", "secret": "DEPLOY_KEY"}}
    assert run_async(_Opener(None, {})._opened(started, "", "run/1")) == started
