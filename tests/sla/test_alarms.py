"""A breach fires once, at the right instant, on real services that are killed meanwhile."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.people import Organisation
from tests.support.server import eventually
from tests.support.sla import edit, file, listed, standings

moment = datetime.fromisoformat


def logged(org, key, name):
    """For each such event, the instant that it names and when it was recorded."""
    rows = org.server.sql(
        "SELECT data, at FROM log.events WHERE org = %s AND name = %s AND subject LIKE %s",
        [org.id, f"issue.sla.{name}", f"%/{key}"],
    )
    return [(moment(json.loads(data)["at"]), at) for data, at in rows]


def inbox(person):
    return {item["label"]: item["reason"] for item in person.every("/inbox", view="sla")}


@pytest.mark.slow
def test_a_breach_fires_once_across_a_weekend_a_clock_change_and_restarts(
    spare_server, in_the_past
):
    org = Organisation(spare_server)
    admin = org.admin
    targets = {
        "high": {"resolution": "4h"},
        "urgent": {"resolution": "8s", "around_the_clock": True},
    }
    office = {"timezone": "Europe/Berlin", "hours": "Mon-Fri 9-17", "targets": targets}
    spare_server.child("runner").suspend()
    in_the_past(admin, "2025-03-01T00:00Z", "sla.edit", project="DX", **office)
    in_the_past(admin, "2025-03-02T00:00Z", "sla.add_holidays", project="DX", date="2025-10-27")
    # Fridays at 16:00, before summer time begins and before it ends.
    spring, autumn = (
        in_the_past(admin, friday, "issues.create", project="DX", title="Help", priority="high").key
        for friday in ("2025-03-28T16:00+01:00", "2025-10-24T16:00+02:00")
    )
    live = admin.post("/projects/DX/issues", title="Now", priority="urgent")
    assert standings(admin, spring) == ["breached"]
    assert logged(org, spring, "breached") == []

    spare_server.kill_everything()
    spare_server.start()
    restarted = datetime.now(UTC)
    ((instant, recorded),) = eventually(lambda: logged(org, live["key"], "breached"))
    assert instant == moment(live["created_at"]) + timedelta(seconds=8)
    assert instant <= recorded < max(instant, restarted) + timedelta(seconds=5)

    spare_server.kill_everything()
    spare_server.start()
    # Once this has fired, so has whatever the restart might repeat.
    admin.call("PATCH", "/projects/DX/sla/targets/urgent", resolution="1s")
    last = file(admin, "urgent")
    eventually(lambda: logged(org, last, "breached"))
    for key, at_risk, breached in [
        (spring, moment("2025-03-31T11:00+02:00"), moment("2025-03-31T12:00+02:00")),
        (autumn, moment("2025-10-28T11:00+01:00"), moment("2025-10-28T12:00+01:00")),
        (live["key"], instant - timedelta(seconds=2), instant),
    ]:
        assert [at for at, _ in logged(org, key, "at_risk")] == [at_risk]
        assert [at for at, _ in logged(org, key, "breached")] == [breached]
    assert inbox(admin) == dict.fromkeys([spring, autumn, live["key"], last], "sla_breached")


def test_only_a_running_clock_rings_and_a_breach_does_not_count_as_an_update(org, admin, aim):
    aim(resolution="2s")
    waiting, closed = file(admin, status="waiting"), file(admin, status="waiting")
    admin.post(f"/issues/{closed}/close")
    late = file(admin)
    ((instant, recorded),) = eventually(lambda: logged(org, late, "breached"))
    assert instant <= recorded < instant + timedelta(seconds=2)
    issue = admin.get(f"/issues/{late}")
    assert issue["updated_at"] == issue["created_at"]
    assert listed(admin, "breached", state="all") == listed(admin, "attention") == [late]
    assert (listed(admin, "paused"), listed(admin, "met", state="all")) == ([waiting], [closed])

    edit(admin, late, status="waiting")
    assert (listed(admin, "breached"), listed(admin, "attention")) == ([late], [])


def test_a_risk_goes_to_whoever_has_the_issue_and_a_breach_to_maintainers_too(org, admin, aim):
    ana, bo = org.add("ana", "writer"), org.add("bo", "maintainer")
    admin.call("DELETE", "/projects/DX/members/admin")
    admin.call("PATCH", "/projects/DX/sla", at_risk_percent=1)
    aim(first_response="60s")
    aim("urgent", resolution="1s")
    taken, untaken = file(admin, assignees=["ana"]), file(admin)
    eventually(lambda: len(listed(admin, "at-risk")) == 2)
    assert (inbox(ana), inbox(bo)) == ({taken: "sla_at_risk"}, {untaken: "sla_at_risk"})

    ana.post(f"/issues/{untaken}/comments", body="On it")
    assert inbox(bo) == {}
    edit(ana, taken, priority="urgent")
    eventually(lambda: listed(admin, "breached"))
    assert inbox(ana) == inbox(bo) == {taken: "sla_breached"}
    assert inbox(admin) == {}
    assert bo.get("/inbox")["items"][0]["summary"] == "The time for resolution has run out"

    admin.call("PUT", "/projects/DX/members/bo", role="writer")
    orphan = file(ana, "urgent")
    eventually(lambda: inbox(admin) == {orphan: "sla_breached"})


def test_a_changed_policy_reaches_every_open_issue(org, admin, aim):
    aim(resolution="100h")
    keys = [file(admin, confidential=number % 2 == 0) for number in range(55)]
    aim(resolution="1s")
    eventually(lambda: listed(admin, "breached", sort="oldest") == keys)
    assert len(logged(org, "%", "breached")) == len(keys)
    assert listed(org.add("ana", "reader"), "breached", sort="oldest") == keys[1::2]
