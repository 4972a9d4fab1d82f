import pytest
from playwright.sync_api import expect

from tests.support.people import Organisation


def press(page, key):
    """Once the page's script has run."""
    page.wait_for_load_state()
    page.keyboard.press(key)


def test_a_new_organisation_makes_its_project_with_its_first_issue(server, browse):
    admin = Organisation(server, project=False).admin
    page = browse(admin)
    press(page, "c")
    page.get_by_label("Title").fill(" ")
    page.get_by_label("Project name").fill("Developer experience")
    page.get_by_label("Prefix").fill("dx")
    page.get_by_role("button", name="Create issue").click()
    expect(page.get_by_role("alert")).to_contain_text("title must be one line")
    assert admin.get("/projects")["items"] == []

    page.get_by_label("Title").fill("First")
    page.get_by_role("button", name="Create issue").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("First")
    assert admin.get("/issues/DX-1")["title"] == "First"


def test_the_new_issue_form_offers_the_chosen_projects_terms(server, org, admin, browse):
    admin.post("/projects", name="Operations", prefix="OPS")
    page = browse(admin)
    page.goto(f"{server.url}/{org.name}/issues/milestones?project=OPS")
    page.get_by_text("New milestone").click()
    page.get_by_label("Name").fill("none")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be named none")
    page.get_by_label("Name").fill("Move")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("0 open, 0 closed")).to_be_visible()

    press(page, "c")
    page.get_by_label("Title").fill("Pack")
    page.locator("select[name=project]").select_option("OPS")
    page.get_by_label("Milestone").select_option("Move")
    page.get_by_label("Labels").fill("boxes, tape")
    page.get_by_label("Confidential").check()
    page.get_by_role("button", name="Create issue").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Pack")
    issue = admin.get("/issues/OPS-1")
    assert (issue["milestone"], issue["labels"]) == ("Move", ["boxes", "tape"])
    assert issue["confidential"]


@pytest.mark.slow
def test_an_issue_is_triaged_and_answered_by_keyboard(admin, file, browse):
    file(labels=["performance"])
    page = browse(admin)
    page.goto(admin.get(f"/issues/{file()}")["web_url"])
    activity = page.get_by_role("region", name="Activity")

    press(page, "r")
    page.keyboard.type("Half written")
    page.keyboard.press("Escape")
    for keys, result in (
        (["s", "ArrowDown", "Enter"], "moved this to In progress"),
        (["p", "Enter"], "set the priority to urgent"),
        (["l", *"perf", "Enter"], "labelled performance"),
        (["l", *"ui", "Enter"], "labelled ui"),
        (["i"], "assigned admin"),
    ):
        for key in keys:
            press(page, key)
        expect(activity).to_contain_text(result)
    for key in ("a", *"adm", "Enter"):
        press(page, key)
    expect(activity).to_contain_text("unassigned admin")
    expect(page.get_by_title("Change assignees")).to_be_focused()
    press(page, "r")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".comment .prose")).to_have_text("Half written")
    expect(page.get_by_label("Comment", exact=True)).to_be_empty()

    page.locator(".comment").get_by_text("Edit", exact=True).click()
    page.get_by_label("Your earlier words").fill("Written")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".comment .prose")).to_have_text("Written")
    page.evaluate("window.confirm = () => true")
    page.get_by_role("button", name="Delete").click()
    expect(activity).to_contain_text("deleted a comment")


@pytest.mark.slow
def test_files_and_relations_are_added_on_the_page_and_a_reader_only_reads(
    org, admin, file, browse
):
    file("Other")
    page, address = browse(admin), admin.get(f"/issues/{file()}")["web_url"]
    page.goto(address)
    for target, where, result in (("DX-9", "alert", "not found"), ("dx-1", "listitem", "Other")):
        page.get_by_text("Add a relation").click()
        page.get_by_label("Other issue").fill(target)
        page.get_by_role("button", name="Relate").click()
        expect(page.get_by_role(where)).to_contain_text(result)

    page.get_by_text("Attach a file").click()
    upload = {"name": "résumé.txt", "mimeType": "text/plain", "buffer": b"one\r\ntwo"}
    page.get_by_label("File, up to").set_input_files(upload)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("link", name="résumé.txt")).to_be_visible()
    (attachment,) = admin.get("/issues/DX-2")["attachments"]
    assert admin.http.get(attachment["web_url"]).content == b"one\r\ntwo"

    page.wait_for_load_state()
    page.locator("#reply").evaluate(
        """reply => {
            const clipboardData = new DataTransfer();
            const drawing = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>';
            clipboardData.items.add(new File([drawing], "shot [1].svg", { type: "image/svg+xml" }));
            reply.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
        }"""
    )
    expect(page.locator("#reply")).not_to_be_empty()
    page.get_by_role("button", name="Comment").click()
    expect(page.get_by_alt_text("shot")).to_have_js_property("naturalWidth", 7)

    page = browse(org.add("ro", "reader"))
    page.goto(address)
    expect(page.get_by_role("main").get_by_role("button")).to_have_text(["Watch", ""])


def test_an_edit_that_was_overtaken_keeps_both_texts(admin, file, edit, browse):
    page = browse(admin)
    page.goto(admin.get(f"/issues/{file(body='Old')}")["web_url"])
    press(page, "e")
    page.get_by_label("Description").fill("Mine")
    edit("DX-1", body="Theirs")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".theirs")).to_contain_text("Theirs")
    expect(page.get_by_label("Description")).to_have_value("Mine")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".prose")).to_have_text("Mine")


def test_the_list_is_filtered_and_cards_are_moved_on_the_board(server, org, admin, file, browse):
    file("Keyed", labels=["ui"], priority="high")
    file("Dragged", labels=["ui"])
    file("Filtered out")
    page = browse(admin)
    page.goto(f"{server.url}/{org.name}/issues")
    page.get_by_text("Label", exact=True).click()
    page.get_by_role("link", name="ui", exact=True).click()
    expect(page.locator("main a.row .grow")).to_have_text(["Dragged", "Keyed"])
    press(page, "b")
    expect(page.locator(".ticket strong")).to_have_text(["Keyed", "Dragged"])

    for key in ("j", "Shift+ArrowRight", "Shift+L"):
        press(page, key)
    waiting, done = (page.get_by_role("region", name=name) for name in ("Waiting", "Done"))
    expect(waiting.locator("header .meta")).to_have_text("1")
    expect(waiting.locator(".ticket")).to_be_focused()
    page.get_by_text("Dragged").drag_to(done)
    expect(done.locator("header .meta")).to_have_text("1")
    assert [admin.get(f"/issues/DX-{n}")["status"] for n in (1, 2)] == ["Waiting", "Done"]
