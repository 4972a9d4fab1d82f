"""Opt-in: a real model behind a real OpenAI-compatible server. See docs/development.md."""

import os

import pytest

from tests.support.automations import UNFINISHED, Automation, file_issue
from tests.support.people import Organisation
from tests.support.server import Server, eventually

URL, MODEL = os.environ.get("TEST_MODEL_URL"), os.environ.get("TEST_MODEL")


@pytest.mark.skipif(not (URL and MODEL), reason="set TEST_MODEL_URL and TEST_MODEL")
@pytest.mark.timeout(900)
def test_a_real_model_is_run_and_metered(tmp_path):
    settings = {
        "MYELIN_MODEL_PROVIDER": "openai",
        "MYELIN_MODEL_URL": URL,
        "MYELIN_MODEL": MODEL,
        "MYELIN_MODEL_INPUT_PRICE": "1000000",
        "MYELIN_MODEL_OUTPUT_PRICE": "5000000",
        "MYELIN_MODEL_MAX_OUTPUT_TOKENS": "300",
    }
    with Server(tmp_path / "data", **settings) as server:
        admin = Organisation(server).admin
        task = "Comment on the new issue with one short question for its reporter."
        automation = Automation(admin, "issues.comment", task=task, max_turns=4)
        file_issue(admin, "The login page is blank", body="It went blank after I upgraded.")
        automation.firing("running", "finished", "failed")
        eventually(lambda: automation.history()[0]["status"] not in UNFINISHED, seconds=800)
        result = automation.result()
        print(result, admin.get("/issues/DX-1")["comments"])

    # How well it does is the model's affair. It must be heard, and paid for exactly.
    assert result["output_tokens"] > 0 == result["unconfirmed_minor_units"]
    assert result["cost_minor_units"] == result["input_tokens"] + 5 * result["output_tokens"]
