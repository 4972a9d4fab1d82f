"""schemathesis over the whole API. It takes long, so it runs only when `TEST_EXAMPLES` is set."""

import os
import random
from collections import Counter
from contextlib import suppress
from functools import partial
from urllib.parse import quote

import pytest

from domain.operations import Command
from tests.catalogue.furnished import ROUTED

EXAMPLES = int(os.environ.get("TEST_EXAMPLES", 0))
# They can end their caller's agents or account, so each case has a caller of its own.
SPARED = ("privacy.erase", "privacy.erase_agent_data")


class Grounding:
    """Mixes a valid sample into each generated case, which would otherwise stop at a 404."""

    def __init__(self, org, furnished):
        self._furnished = furnished
        self._random = random.Random(1)
        self._samples = {name: furnished.sample(name) for name in ROUTED}
        self._org = org
        # No generated address is ever connected to, and no generated command run.
        self._pinned = {"url": furnished.url, "command": "true"}
        self.statuses = Counter()
        self.faults = []

    def before_call(self, context, case, kwargs):
        name = _name_of(case)
        sample = dict(self._samples[name])
        if name in SPARED:
            caller = self._org.add(self._furnished.unique("bystander"))
        else:
            caller = self._furnished.caller_of(name)
        case.headers["Authorization"] = f"Bearer {caller.token}"
        for field in case.path_parameters:
            if field in sample and self._random.random() < 0.9:
                case.path_parameters[field] = quote(str(sample[field]), safe="")
            sample.pop(field, None)
        fields = case.query if case.method.upper() == "GET" else case.body
        if isinstance(fields, dict):
            self._mix(fields, sample)
        if name in ("runner.wait", "runner.watch"):
            case.query["seconds"] = 0

    def _mix(self, fields, sample):
        for field in [*sample, *fields]:
            if self._random.random() < 0.4:
                if field in sample:
                    fields[field] = sample[field]
                else:
                    fields.pop(field, None)
        for field in fields.keys() & self._pinned:
            fields[field] = self._pinned[field]

    def after_call(self, context, case, response):
        name, status = _name_of(case), response.status_code
        self.statuses[status] += 1
        if status >= 500:
            request = response.request
            self.faults.append(f"{status} {request.method} {request.url} {request.body!r}"[:400])
            print(self.faults[-1], flush=True)
        if status < 300 and isinstance(ROUTED[name], Command):
            # What the sample named may be used up. By now, making another may fail too.
            with suppress(AssertionError):
                self._samples[name] = self._furnished.sample(name)


def _name_of(case):
    return ".".join(case.operation.definition.raw["operationId"].split(".")[:2])


@pytest.mark.skipif(not EXAMPLES, reason="set TEST_EXAMPLES to the cases for each operation")
@pytest.mark.timeout(7200)
def test_no_input_is_answered_with_a_server_error(org, furnished):
    import schemathesis
    from schemathesis.engine import events, from_schema

    phases = {"examples": False, "stateful": False, "coverage": True}
    config = schemathesis.Config.from_dict(
        {
            "seed": 1,
            "checks": {"enabled": False},
            "generation": {"max-examples": EXAMPLES, "database": "none", "no-shrink": True},
            "phases": {phase: {"enabled": is_on} for phase, is_on in phases.items()},
            "suppress-health-check": ["all"],
        }
    )
    address = f"{furnished.owner.server.url}/api/v1/openapi.json"
    schema = schemathesis.openapi.from_url(address, config=config)
    grounding = Grounding(org, furnished)
    # It marks each hook with an attribute, which a bound method cannot take.
    schemathesis.hook("before_call")(partial(grounding.before_call))
    schemathesis.hook("after_call")(partial(grounding.after_call))

    happened = from_schema(schema).execute()
    errors = [event for event in happened if isinstance(event, events.NonFatalError)]
    print(grounding.statuses)
    assert not grounding.faults, "\n".join(grounding.faults)
    assert not errors, "\n".join(f"{error.label}: {error.value!r}"[:300] for error in errors)
    assert grounding.statuses[200] > grounding.statuses[401], "most cases must get past signing in"
