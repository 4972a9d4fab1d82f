"""An automation, driven through the API, and the fixtures that hosted runs need."""

import pytest

from commands.restores import AFTER_RESTORE
from tests.support.agents import Agent
from tests.support.models import Provider
from tests.support.server import eventually
from tests.support.workers import Workers

UNFINISHED = ("pending", "running", "parked")


class Automation:
    def __init__(
        self, human, *tools, event="issue.issue.created", task="Look.", agent=None, **more
    ):
        self.human = human
        self.agent = agent or Agent(human, *tools, runtime="hosted")
        fields = {"budget_minor_units": 250_000, "run_as": self.agent.id} | more
        self.id = human.post("/automations", event=event, task=task, **fields)["id"]
        self.path = f"/automations/{self.id}"

    def show(self):
        return self.human.get(self.path)

    def do(self, verb):
        return self.human.post(f"{self.path}/{verb}")

    def history(self):
        """Oldest first."""
        return self.human.every(f"{self.path}/firings")[::-1]

    def subjects(self):
        """Of all its firings, once every event so far has been looked at."""
        settle(self.human)
        return [firing["subject"].split("/", 3)[3] for firing in self.history()]

    def firing(self, *statuses, number=1):
        """Waits until it has one of them or, given none, until it has ended."""

        def reached():
            found = self.history()[number - 1 : number]
            status = found[0]["status"] if found else None
            is_there = status in statuses if statuses else status not in (None, *UNFINISHED)
            return is_there and found[0]

        return eventually(reached)

    def result(self, number=1):
        return self.human.get(f"{self.path}/runs/{self.firing(number=number)['run']}/result")


def as_if_restored(org):
    """Runs what each feature does at the end of a restore."""

    async def run_steps(core):
        for step in AFTER_RESTORE:
            await step(await core.operate(org.id))

    org.server.with_core(run_steps)


def settle(person):
    """Waits until the automations' reactor has reached the head of the person's log."""
    statement = """
        SELECT 1 FROM log.heads h JOIN feed.checkpoints c USING (org, position)
        WHERE h.name = %s AND c.consumer = 'reactor:automations'"""
    eventually(lambda: person.server.sql(statement, [person.org_name]))


def file_issue(person, title="It is broken", **fields):
    return person.post("/projects/DX/issues", title=title, **fields)


@pytest.fixture(scope="session")
def provider():
    with Provider() as serving:
        yield serving
        serving.shutdown()


@pytest.fixture
def workers(server, provider, org):
    """Any worker takes any organisation's runs, so none may be left for the next test's."""
    started = Workers(server, provider)
    yield started
    started.stop()
    end_runs(org)


def end_runs(org):
    for agent in org.admin.every("/agents", everyone=True):
        org.admin.post(f"/agents/{agent['id']}/retire")
