"""From a push to an issue, with no event made by hand: real CI, a real browser and a real SDK."""

import json
import shlex

import pytest
from playwright.sync_api import expect

from tests.support.automations import Automation
from tests.support.ci import workflow
from tests.support.models import COST, KEY, Says, calls, data_in, last_result
from tests.support.people import Organisation
from tests.support.server import Server, eventually

FAILING = """
    on: push
    jobs:
      test:
        runs-on: ubuntu-latest
        steps:
          - run: echo "checksum $((6 * 7)) is wrong"; exit 1
"""


def read_the_run(request):
    return calls("ci_read_run", run=data_in(request)["event"]["subject"])


def report_what_it_says(request):
    found = "checksum 42 is wrong" in last_result(request)
    # It has no tool that lists projects.
    project = data_in(request)["payload"]["project"]
    return calls("issues_create", project=project, title="Checksum 42" if found else "No idea")


def test_a_red_mainline_is_triaged(tmp_path, work, provider, browse):
    script = provider.script(read_the_run, report_what_it_says, Says("I opened **one** issue."))
    model = {f"MYELIN_{k.upper()}": str(v) for k, v in provider.settings("anthropic").items()}
    with Server(tmp_path / "data", MYELIN_RUNNER_JOBS="1", **model) as server:
        admin = Organisation(server).admin
        admin.post("/projects/DX/repos", name="core")

        def myelin(line):
            return json.loads(admin.myelin(*shlex.split(line), "--json").stdout)

        agent = myelin(
            'agent create "Mainline triage" --runtime hosted --tool ci.read_run '
            "--tool issues.create --idempotency-key mainline-triage"
        )
        automation = myelin(
            "automation create --event ci.run.failed --repo core --branch main "
            f"--run-as {agent['id']} --task '{script.task}' --budget-minor-units 250000 "
            "--max-firings 10 --require-human-approval --idempotency-key red-mainline-triage"
        )

        work.commit(workflow(FAILING), "Check the sum")
        work.git("push", admin.remote("core"), "main")
        eventually(lambda: admin.get("/inbox", view="approvals")["items"], seconds=120)
        assert script.requests == []
        page = browse(admin)
        page.get_by_role("link", name="Inbox").click()
        card = page.get_by_role("form", name="Start a run for ci.run.failed")
        expect(card).to_contain_text("Check the sum")
        card.get_by_role("button", name="Approve").click()
        page.get_by_role("link", name="Automations").click()
        page.get_by_role("link", name=script.task).click()
        page.get_by_role("link", name="Result").click(timeout=60_000)
        expect(page.locator(".run-answer strong")).to_have_text("one")
        expect(page.get_by_text(f"{3 * COST:,} of 250,000 minor units")).to_be_visible()
        (issue,) = admin.get("/projects/DX/issues")["items"]
        assert issue["title"] == "Checksum 42"
        assert admin.get(f"/automations/{automation['id']}")["cost_minor_units"] == 3 * COST

        page.get_by_text("Erase this result…").click()
        page.get_by_role("button", name="Erase it for good").click()
        expect(page.get_by_text("This result has been erased.")).to_be_visible()

        assert not any(word in server.output for word in (KEY, script.task, "checksum"))


@pytest.mark.slow
def test_an_automation_is_made_paused_and_disabled_in_the_browser(admin, browse, workers):
    admin.post("/agents", name="Greeter", runtime="hosted")
    page = browse(admin)
    page.get_by_role("link", name="Automations").click()
    page.get_by_role("link", name="New automation").click()
    page.get_by_label("Event").select_option("issue.issue.created")
    page.get_by_role("textbox", name="Task").fill("Say <b>hello</b>.")
    page.get_by_label("Budget").fill("5000")
    page.get_by_label("Only where").fill("payload.size = 1")
    page.get_by_role("button", name="Create automation").click()
    expect(page.get_by_role("alert")).to_contain_text("character 14")
    page.get_by_label("Only where").fill("payload.size == 1")
    page.get_by_role("button", name="Create automation").click()
    expect(page.get_by_text("Say <b>hello</b>.")).to_be_visible()

    admin.post("/projects/DX/issues", title="Hello")
    expect(page.locator("#last-error")).to_contain_text("payload.size is missing")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#status")).to_have_text("Paused")
    page.get_by_text("Disable this automation…").click()
    page.get_by_role("button", name="Disable it for good").click()
    expect(page.locator("#status")).to_have_text("Disabled")

    held = Automation(admin, require_human_approval=True)
    workers.start()
    page.goto(held.show()["web_url"])
    admin.post("/projects/DX/issues", title="Again")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#issue-issue-created-1")).to_contain_text("Finished", timeout=60_000)
