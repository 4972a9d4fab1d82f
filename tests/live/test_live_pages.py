"""Pages that redraw while someone is using them."""

import pytest
from playwright.sync_api import expect

from tests.support.chat import make_room, say
from tests.support.inbox import file
from tests.support.live import open_live
from tests.support.pulls import Team


def test_an_issue_redraws_around_what_is_being_typed(server, org, admin, browse):
    ana, key = org.add("ana", "writer"), file(admin)
    own = ana.post(f"/issues/{key}/comments", body="Mine")
    page = open_live(browse(ana), f"{server.url}/{org.name}/issues/{key}")
    page.locator(".comment").get_by_text("Edit").click()
    page.get_by_label("Your earlier words").fill("Mine, reworded")
    page.get_by_label("Comment", exact=True).press_sequentially("Half a")

    admin.post(f"/issues/{key}/comments", body="Theirs")
    admin.call("DELETE", f"/issues/{key}/comments/{own['id']}")
    admin.call("PATCH", f"/issues/{key}", title="Renamed", status="Done")
    expect(page.get_by_role("heading", level=1)).to_have_text("Renamed")
    expect(page.locator(".comment .prose")).to_have_text(["Theirs"])
    expect(page.get_by_label("Your earlier words")).to_have_value("Mine, reworded")
    page.keyboard.type(" thought")
    page.get_by_role("button", name="Reopen issue").click()
    expect(page.locator(".comment .prose")).to_have_text(["Theirs", "Half a thought"])


def test_a_pull_request_redraws_but_its_forms_keep_the_version_seen(org, work, browse):
    team = Team(org, work)
    pull = team.propose("topic")
    page, diff = (open_live(browse(team.reviewer), pull.url + part) for part in ("", "/files"))
    page.get_by_label("Leave a comment").fill("Looks fine")
    page.get_by_label("Method").select_option("squash")
    pull.comment("A note", team.author)
    expect(page.locator(".thread")).to_contain_text("A note")

    pull.push({"unseen.txt": "unseen\n"})
    for each in (page, diff):
        expect(each.locator("#newer-version")).to_be_visible()
        versions = each.locator("[name=version]").evaluate_all(
            "(all) => all.map((one) => one.value)"
        )
        assert set(versions) == {"1"}

    page.get_by_role("link", name="Show the new version").click()
    expect(page.locator("#newer-version")).to_be_hidden()
    expect(page.locator(".merge-box [name=version]")).to_have_value("2")
    expect(page.get_by_label("Leave a comment")).to_have_value("Looks fine")
    expect(page.get_by_label("Method")).to_have_value("squash")


@pytest.mark.slow
def test_many_tabs_share_one_connection_and_all_stay_live(server, org, admin, browse):
    ana, room = org.add("ana", "writer"), make_room(admin)
    context, root = browse(ana).context, f"{server.url}/{org.name}"
    addresses = [
        room["web_url"],
        f"{root}/inbox",
        f"{root}/issues",
        f"{root}/issues/board?project=DX",
    ]
    tabs = [open_live(context.new_page(), address) for address in addresses * 2]
    file(admin, "Fresh news", assignees=["ana"])
    say(admin, "Fresh news")
    for tab in tabs:
        expect(tab.locator("main").get_by_text("Fresh news")).to_have_count(1)
