import pytest
from playwright.sync_api import expect

from tests.support.server import eventually
from tests.support.sla import file, listed


@pytest.mark.slow
def test_a_maintainer_sets_a_policy_and_finds_what_is_late(server, org, admin, browse):
    page = browse(admin)
    page.goto(f"{server.url}/{org.name}/issues")
    page.get_by_role("link", name="SLA").click()
    page.get_by_label("Urgent first response").fill("1s")
    page.get_by_label("Urgent resolution").fill("4 hours")
    page.get_by_label("Urgent around the clock").check()
    page.get_by_label("Time zone").fill("Asia/Tokyo")
    page.get_by_label("Business hours").fill("Mon-Fri 9-5")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("can be read in two ways")
    page.get_by_label("Business hours").fill("Mon-Fri 9-17")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Urgent resolution")).to_have_value("4h")

    page.get_by_label("Name").fill("<b>New year</b>")
    page.get_by_label("Date", exact=True).fill("2031-01-01")
    page.get_by_label("Last day").fill("2031-01-02")
    page.get_by_role("button", name="Add holiday").click()
    page.get_by_label("Remove 2031-01-02").click()
    expect(page.get_by_text("<b>New year</b>")).to_have_count(1)

    file(admin, "low")
    late = file(admin, "urgent")
    eventually(lambda: listed(admin, "breached"))
    page.get_by_role("link", name="Needs attention").click()
    expect(page.locator("main a.row")).to_have_count(1)
    page.get_by_role("link", name=late).get_by_text("Breached").click()
    expect(page.get_by_role("group", name="First response")).to_contain_text("over 1s")
    expect(page.get_by_role("group", name="Resolution")).to_contain_text("JST")
    expect(page.get_by_label("Activity")).to_contain_text("SLA for first response was breached")


def test_a_writer_reads_the_policy_but_cannot_change_it(server, org, aim, browse):
    aim(resolution="8h")
    page = browse(org.add("ana", "writer"))
    page.goto(f"{server.url}/{org.name}/issues/sla?project=DX")
    expect(page.get_by_label("High resolution")).to_have_value("8h")
    expect(page.get_by_label("High resolution")).to_be_disabled()
    expect(page.get_by_role("button", name="Add holiday")).to_have_count(0)
