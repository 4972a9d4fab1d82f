from playwright.sync_api import expect

from edge.web.markdown import render_markdown
from tests.support.pulls import Team

TEXT = "- [x] See DX-1\n- [ ] https://example.org/a\n\n```Python\nif a < b: pass\n```"


def test_only_a_list_items_first_brackets_make_a_task():
    html = render_markdown("- [ ] a\n- [X] b\n- c [x] d\n- `[x] e`\n\n[x] f\n\n    <li>[x] g")
    assert (html.count("task-box open"), html.count("task-box done")) == (1, 1)


def test_a_preview_shows_what_is_then_saved_and_outlasts_a_live_update(browse, admin):
    issue = admin.post("/projects/DX/issues", title="Ship")
    page = browse(admin)
    page.goto(issue["web_url"])
    page.get_by_label("Comment", exact=True).fill(TEXT)
    page.get_by_role("button", name="Preview").click()
    preview = page.locator(".preview").last
    expect(preview.locator(".hk").first).to_have_text("if")
    admin.post("/issues/DX-1/comments", body="Meanwhile")
    expect(page.locator(".comment")).to_have_count(1)
    expect(preview).to_be_visible()

    def check(prose):
        expect(prose.get_by_role("img", name="Done")).to_have_count(1)
        expect(prose.get_by_role("link")).to_have_text(["DX-1", "https://example.org/a"])
        expect(prose.locator("pre:has(.hk)")).to_have_text("if a < b: pass")

    check(preview)
    page.get_by_role("button", name="Comment", exact=True).click()
    check(page.locator(".comment > .prose").nth(1))


def test_code_in_an_unknown_language_or_past_the_limit_stays_plain(admin):
    body = f"```nonesuch\na < b\n```\n```python\n{'pass ' * 21_000}\n```\n```python\nreturn\n```"
    shown = admin.http.get(admin.post("/projects/DX/issues", title="Ship", body=body)["web_url"])
    assert shown.text.count('<span class="hk">') == 1
    assert ">a &lt; b</code>" in shown.text


def test_a_comment_completes_the_names_of_those_who_can_read_it(org, admin, work, browse):
    org.add("zed", "reader")
    org.add("zoe", "writer")
    admin.post("/users", name="zack")
    issue = admin.post("/projects/DX/issues", title="Ship")
    pull = Team(org, work).propose("topic")
    page = browse(admin)
    for address in (issue["web_url"], pull.url):
        page.goto(address)
        box = page.locator(".writing textarea:visible").last
        box.press_sequentially("Ask me@z or @Z")
        expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["@zed", "@zoe"])
        box.press("ArrowDown")
        box.press("Enter")
        box.press_sequentially("and @z")
        box.press("Escape")
        expect(page.get_by_role("listbox")).to_have_count(0)
        expect(box).to_have_value("Ask me@z or @zoe and @z")
        expect(box).to_be_focused()
