from playwright.sync_api import expect


def test_focus_skips_the_sidebar_and_returns_from_menus_and_dialogs(admin, browse):
    page = browse(admin)
    page.goto(f"{admin.server.url}/{admin.org_name}/issues")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    chooser = page.get_by_title("Choose a project")
    expect(chooser).to_be_focused()
    expect(chooser).to_have_css("outline-style", "solid")

    for opener, opened in (("Enter", ".menu[open]"), ("?", ":modal"), ("Control+k", ":modal")):
        page.keyboard.press(opener)
        expect(page.locator(f"{opened} :focus")).to_have_count(1)
        page.keyboard.press("Escape")
        expect(page.locator(opened)).to_have_count(0)
        expect(chooser).to_be_focused()
