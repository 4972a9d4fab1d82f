"""Every operation, tried by everyone who should not get through, and then by one who should."""

import json
import re
import time

from domain.operations import Command, Query
from tests.catalogue import rights
from tests.catalogue.furnished import MARK, ROUTED, send
from tests.support.agents import Agent
from tests.support.people import Organisation

DONE = (200, 201, 202)
REFUSED = (403, 404)
# It retires its caller's agents.
LAST = "privacy.erase_agent_data"
_MARKED = re.compile(rf"{MARK}[a-z]+\d+", re.IGNORECASE)


class Trial:
    """One caller's attempts, with all that was wrong in the answers."""

    def __init__(self, who, person, hidden=("",)):
        self.who, self.person = who, person
        self._hidden = tuple(f"{MARK}{area}" for area in hidden)
        self.told = set()
        self.wrong = []

    def expect(self, name, fields, statuses):
        self.judge(name, fields, send(self.person, name, fields), statuses)

    def judge(self, name, fields, response, statuses):
        self.told |= _marked_in(json.dumps(fields))
        if response.status_code not in statuses:
            self.wrong.append(f"{self.who}: {name}: {response.status_code} {response.text[:200]}")
        for word in _marked_in(response.text) - self.told:
            if word.startswith(self._hidden):
                self.wrong.append(f"{self.who}: {name} shows {word}")


def _marked_in(text):
    return {word.lower() for word in _MARKED.findall(text)}


class AgentTrial(Trial):
    def __init__(self, who, agent, hidden=("",)):
        super().__init__(who, None, hidden)
        self._agent, self._expires = agent, 0

    def expect(self, name, fields, statuses):
        # A run's token lasts a minute.
        if time.monotonic() > self._expires:
            self.person, self._expires = self._agent.run().bearer, time.monotonic() + 30
        super().expect(name, fields, statuses)

    def expect_of_tool(self, name, fields, statuses):
        operation = ROUTED[name]
        arguments = {field: fields[field] for field in fields if field in operation.tool.fields}
        self.expect("tools.call", {"tool": operation.tool_name, "arguments": arguments}, statuses)


class Matrix:
    def __init__(self, org, furnished):
        self.furnished = furnished
        owner, outsider = org.admin, org.add("outsider")
        elsewhere = Organisation(org.server, project=False)
        read_only = owner.post("/tokens", name="Read only", scope=["read"])["token"]
        every_tool = [operation.tool_name for operation in ROUTED.values() if operation.tool]

        self.nobody = Trial("nobody", owner.holding("none"))
        del self.nobody.person.http.headers["Authorization"]
        self.other_owner = Trial("another organisation's owner", elsewhere.admin)
        self.stranger = Trial("another organisation's member", elsewhere.add("outsider"))
        self.outsider = Trial("an outsider", outsider)
        self.reader = Trial("a reader", org.add("reader", "reader"), rights.PERSONAL_AREAS)
        self.read_token = Trial("a read-only token", owner.holding(read_only), hidden=())
        self.able_agent = AgentTrial("the owner's agent", Agent(owner, *every_tool, name="Able"))
        self.bare_agent = AgentTrial("an agent with no tool", Agent(owner, name="Bare"))
        self.outside_agent = AgentTrial("an outsider's agent", Agent(outsider, *every_tool))
        self.outside_agent.told = self.outsider.told

    @property
    def wrong(self):
        trials = [each for each in vars(self).values() if isinstance(each, Trial)]
        return [line for trial in trials for line in trial.wrong]

    def try_out(self, name):
        fields = self.furnished.sample(name)
        self.nobody.expect(name, fields, [401])
        if isinstance(ROUTED[name], Command):
            self.read_token.expect(name, fields, REFUSED)
        self._as_agents(name, fields)
        self._as_members(name, fields)
        self.other_owner.expect(name, fields, (*DONE, *REFUSED, 409))
        # No refusal has used the sample up, and it was never wrong in itself.
        self.furnished.send(name, fields)

    def _as_agents(self, name, fields):
        if not name.startswith("tools."):
            self.able_agent.expect(name, fields, REFUSED)
        if ROUTED[name].tool:
            self.bare_agent.expect_of_tool(name, fields, REFUSED)
            is_own = name in rights.ANY_MEMBER
            self.outside_agent.expect_of_tool(name, fields, DONE if is_own else REFUSED)

    def _as_members(self, name, fields):
        for trial, may in ((self.outsider, rights.ANY_MEMBER), (self.reader, rights.READER)):
            if name in may:
                trial.expect(name, self.furnished.sample(name), DONE)
            else:
                trial.expect(name, fields, REFUSED)
        if name not in rights.ANY_MEMBER:
            # What is hidden from an outsider must look as it does where it has never existed.
            absent = send(self.stranger.person, name, fields)
            self.stranger.judge(name, fields, absent, REFUSED)
            hidden = send(self.outsider.person, name, fields)
            if hidden.text != absent.text:
                self.outsider.wrong.append(f"{name}: {hidden.text} is not {absent.text}")

    def try_lists_of_everything(self):
        """Many lists have a second route, which names no project."""
        for name, operation in ROUTED.items():
            for route in operation.routes[1:]:
                if isinstance(operation, Query) and not route.parameters:
                    response = self.outsider.person.request("GET", route.path)
                    self.outsider.judge(name, {}, response, (200, 422))


def test_each_operation_admits_only_those_whom_it_should(org, furnished):
    matrix = Matrix(org, furnished)
    for name in ROUTED:
        if name != LAST:
            matrix.try_out(name)
    matrix.try_lists_of_everything()
    matrix.try_out(LAST)
    assert not matrix.wrong, "\n".join(matrix.wrong)
