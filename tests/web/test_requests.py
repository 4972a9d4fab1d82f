"""What a person sees while a request is under way, and when it fails."""

import pytest
from litestar.testing import RequestFactory
from playwright.sync_api import expect

from domain.errors import Forbidden, Unavailable
from edge.failures import Fault
from edge.web.routes import error_page


@pytest.fixture
def drafting(server, admin, browse):
    page = browse(admin)
    page.goto(f"{server.url}/{admin.org_name}/issues/new")
    page.get_by_label("Title").fill("Worth keeping")
    expect(page.locator("html")).to_have_attribute("data-stream", "open")
    return page


def test_a_form_on_its_way_shows_it_and_does_not_leave_twice(drafting):
    sent = []
    # With no content, the page stays as it does while an answer is awaited.
    drafting.route("**/issues/new", lambda route: (sent.append(1), route.fulfill(status=204)))
    with drafting.expect_response("**/issues/new"):
        drafting.keyboard.press("Control+Enter")
    expect(drafting.locator("html[data-working] form[data-sending]")).to_be_visible()
    drafting.get_by_role("button", name="Create issue").click()
    drafting.get_by_role("button", name="Preview").click()
    expect(drafting.get_by_text("Nothing to preview.")).to_be_visible()
    assert len(sent) == 1


def test_a_form_stays_while_the_server_is_out_of_reach(admin, drafting):
    drafting.context.set_offline(True)
    drafting.get_by_role("button", name="Create issue").click()
    expect(drafting.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(drafting.get_by_label("Title")).to_have_value("Worth keeping")
    drafting.keyboard.press("Control+k")
    drafting.keyboard.type("worth")
    expect(drafting.get_by_text("Search does not answer")).to_be_visible()
    drafting.keyboard.press("Escape")

    # The doubt remains, but the server answers.
    drafting.context.set_offline(False)
    drafting.evaluate("document.documentElement.dataset.stream = 'broken'")
    drafting.get_by_role("button", name="Create issue").click()
    drafting.wait_for_url("**/DX-1")
    assert admin.get("/issues/DX-1")["title"] == "Worth keeping"


def test_a_form_whose_page_has_gone_gives_the_text_back_but_no_secret(admin):
    form = {"body": "An hour's <work>", "value": "hush", "password": "hush"}
    response = admin.http.post(f"/{admin.org_name}/pages/gone/edit", data=form)
    assert response.status_code == 404
    assert "An hour&#39;s &lt;work&gt;" in response.text
    assert "hush" not in response.text


@pytest.mark.parametrize(
    ("refusal", "heading", "may_pass"),
    [
        (Forbidden("No"), "Not allowed", False),
        (Fault("It failed"), "Something went wrong", True),
        (Unavailable("It is away"), "Not available just now", True),
    ],
)
def test_a_failure_is_named_and_says_whether_to_try_again(refusal, heading, may_pass):
    shown = error_page(RequestFactory().get("/acme"), refusal).content.decode()
    assert f"<h1>{heading}</h1>" in shown
    assert ("Try again" in shown) == may_pass
