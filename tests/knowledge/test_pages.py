import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.knowledge import authors, create, edit, path, tree


def text_box(page):
    return page.get_by_label("Text", exact=True)


@pytest.mark.slow
def test_writing_nesting_linking_restoring_and_deleting(browse, ana, org, server):
    ana.post("/projects/DX/issues", title="Ship it")
    page = browse(ana)
    page.get_by_role("link", name="Pages", exact=True).click()
    page.get_by_role("link", name="New page").click()
    text_box(page).fill("My own words")
    press(page, "Runbook")
    expect(text_box(page)).to_have_value(re.compile("^My own words\\s+## When to use this"))
    page.get_by_label("Title").fill("Deploy")
    page.reload()
    press(page, "Preview")
    expect(page.get_by_role("heading", name="Roll back")).to_be_visible()
    press(page, "Create page")
    expect(page.get_by_role("img", name="To do")).to_have_count(2)
    page.get_by_role("link", name="Roll back").click()
    expect(page.locator("h2:target")).to_have_text("Roll back")

    page.locator("summary", has_text="Link").click()
    page.get_by_label("Key or ref").fill("DX-1")
    press(page, "Add the link")
    expect(page.locator(".prose a.ref")).to_have_text("DX-1")
    page.get_by_role("link", name="History").click()
    page.get_by_role("link", name="added a link").click()
    expect(page.locator("td.text.added").last).to_contain_text("issue/DX-1")
    page.get_by_role("link", name="History").click()
    page.get_by_role("link", name="created the page").click()
    press(page, "Restore")
    expect(page.get_by_role("heading", name="Deploy")).to_be_visible()
    expect(page.locator(".prose a.ref")).to_have_count(0)

    page.get_by_role("link", name="Page beneath").click()
    expect(text_box(page)).to_be_empty()
    page.get_by_label("Title").fill("Notes")
    page.get_by_label("Private").check()
    page.get_by_label("Title").press("Enter")
    expect(page.get_by_text("Only you", exact=True)).to_be_visible()
    assert (tree(ana), tree(org.admin)) == (["Deploy", "-Notes"], ["Deploy"])
    page.locator("summary", has_text="Share").click()
    press(page, "Share with DX")
    page.get_by_role("link", name="Move").click()
    page.get_by_label("Put it beneath").select_option("project:DX")
    press(page, "Move page")
    page.locator("summary", has_text="Delete").click()
    assert tree(org.admin) == ["Deploy", "Notes"]
    press(page, "Delete it for good")
    page.wait_for_url(f"{server.url}/{org.name}/pages")
    assert tree(ana) == ["Deploy"]


def test_a_draft_outlasts_its_tab_and_is_merged_with_later_edits(browse, ana, bo):
    saved = create(ana, body="\none\r\nline\r\n\r\ntwo\r\n\r\nthree")
    first = browse(bo)
    first.goto(saved["web_url"] + "/edit")
    text_box(first).fill(text_box(first).input_value().replace("three", "3 by bo"))
    page = first.context.new_page()
    first.close()
    edit(ana, saved, saved["body"].replace("two", "2").replace("three", "3 by ana"))

    page.goto(saved["web_url"])
    page.get_by_role("link", name="Go on writing").click()
    expect(page.get_by_text("the draft that you had not saved")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_label("Conflicts").locator("pre")).to_have_text(["3 by ana", "3 by bo"])
    assert page.evaluate("Object.keys(localStorage).filter((key) => /page-draft/.test(key))") == []
    assert authors(ana.get(path(saved))) == [
        ("ana", "one\r\nline"),
        ("ana", "2"),
        ("ana", "3 by ana"),
        ("bo", "3 by bo"),
    ]
    press(page, "Keep it as it stands")
    expect(page.get_by_label("Conflicts")).to_have_count(0)

    page.goto(saved["web_url"] + "/edit")
    before = text_box(page).input_value()
    text_box(page).fill("A mistake")
    page.reload()
    expect(text_box(page)).to_have_value("A mistake")
    press(page, "Discard it")
    expect(text_box(page)).to_have_value(before)


def test_a_draft_outlasts_its_page(browse, ana, bo):
    saved = create(ana, body="one")
    page = browse(bo)
    page.goto(saved["web_url"] + "/edit")
    text_box(page).fill("An hour's work")
    ana.call("DELETE", path(saved))
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("can become a new page")
    press(page, "Create page")
    expect(page.locator("article .prose")).to_have_text("An hour's work")
    assert [each["visibility"] for each in bo.every("/pages")] == ["private"]


def test_hidden_pages_and_markup_in_the_browser(ana, admin, org):
    markup = '<script>alert("x")</script>'
    private = create(ana, "Walrus", visibility="private")
    shared = create(ana, markup, f"# {markup}\n\n```html\n{markup}\n```\n\n{private['ref']}")
    for rest in ("", "/edit", "/move", "/history", "/history/1", "/history/1?view=page"):
        assert admin.http.get(private["web_url"] + rest).status_code == 404
        shown = admin.http.get(shared["web_url"] + rest)
        assert shown.status_code == 200
        assert "Walrus" not in shown.text
        assert "<script>alert" not in shown.text
    for rest in ("/pages", "/projects/DX"):
        assert "Walrus" not in admin.http.get(f"/{org.name}{rest}").text
        assert "Walrus" in ana.http.get(f"/{org.name}{rest}").text


def test_signing_out_asks_and_then_leaves_no_draft_behind(browse, ana):
    page = browse(ana)
    page.goto(create(ana, visibility="private")["web_url"] + "/edit")
    text_box(page).fill("Walrus")
    page.evaluate("() => { window.confirm = () => false }")
    press(page, "Sign out")
    assert "Walrus" in page.evaluate("JSON.stringify(localStorage)")
    page.evaluate("() => { window.confirm = () => true }")
    with page.expect_navigation():
        press(page, "Sign out")
    assert "Walrus" not in page.evaluate("JSON.stringify(localStorage)")
