"""Two real browsers in one room."""

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.chat import counts, history, make_room, reply, say
from tests.support.inbox import file, unread
from tests.support.knowledge import create, path, share
from tests.support.live import open_live
from tests.support.people import Organisation, race
from tests.support.server import eventually

# A reconnection waits out its pause and a new Edge's start.
PATIENT = {"timeout": 30_000}


@pytest.fixture
def enter(browse, room):
    return lambda person: open_live(browse(person), room["web_url"])


def box(page):
    return page.get_by_label("Message #general")


def send(field, text):
    field.fill(text)
    field.press("Enter")


def said(page, where="Messages"):
    return page.get_by_label(where, exact=True).locator(".messages .prose")


def tool(page, text, name):
    message = page.locator(".message", has_text=text).first
    message.hover()
    message.get_by_label(name, exact=True).click()


@pytest.mark.slow
def test_two_browsers_chat_live(admin, ana, bo, enter):
    key = file(admin, "Cut the release")
    anas, bos = enter(ana), enter(bo)
    box(bos).fill("Half a thought")
    box(anas).press_sequentially("Ready, @b")
    expect(anas.get_by_role("option")).to_have_text("@bo")
    box(anas).press("Enter")
    box(anas).press_sequentially(f"<b>see</b> {key}\n")
    expect(said(bos)).to_have_text([f"Ready, @bo <b>see</b> {key}"])
    expect(box(bos)).to_have_value("Half a thought")
    eventually(lambda: (counts(bo), unread(bo)) == ((0, 0), 0))
    admin.call("PATCH", f"/issues/{key}", title="Cut it now")
    expect(bos.locator(".live-card")).to_contain_text("Cut it now")

    tool(bos, "Ready", "Reply in thread")
    send(bos.get_by_label("Reply", exact=True), "On it")
    anas.get_by_role("link", name="1 reply").click()
    expect(said(anas, "Thread")).to_have_text(["On it"])

    tool(anas, "Ready", "Edit")
    editor = anas.get_by_label("Your earlier words").first
    editor.fill("Ready at last")
    tool(bos, "Ready", "Add a reaction")
    bos.get_by_label("Find an emoji").fill("tada")
    bos.get_by_role("button", name="tada").click()
    expect(anas.locator(".reaction")).to_have_text(["🎉 1", "🎉 1"])
    expect(editor).to_be_focused()
    editor.press("Enter")
    expect(said(bos)).to_have_text(["Ready at last"])

    bos.evaluate("() => { window.confirm = () => true }")
    tool(bos, "On it", "Delete")
    expect(said(anas, "Thread")).to_have_count(0)

    notes = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Notes"}
    bos.get_by_label("Attach files").first.set_input_files(notes)
    box(bos).press("Enter")
    expect(anas.get_by_role("link", name="notes.txt")).to_be_visible()
    expect(said(anas)).to_have_text(["Ready at last", "Half a thought"])

    admin.call("DELETE", "/projects/DX/members/bo")
    expect(bos.get_by_text("You are no longer in this room")).to_be_visible()
    assert "Ready at last" not in bos.content()


@pytest.mark.slow
def test_restarting_the_edge_loses_and_repeats_nothing_and_a_draft_survives(spare_server, browse):
    org = Organisation(spare_server)
    address = make_room(org.admin)["web_url"]
    anas, bos = (open_live(browse(org.add(name, "writer")), address) for name in ("ana", "bo"))
    box(bos).fill("An unsent draft")
    lines = [f"Line {number}" for number in range(1, 13)]
    endings = {3: psutil.Process.terminate, 8: psutil.Process.kill}
    for number, line in enumerate(lines):
        send(box(anas), line)
        if number in endings:
            endings[number](spare_server.child("edge"))
        elif number + 1 in endings:
            expect(said(bos)).to_have_text(lines[: number + 1], **PATIENT)
    for page in (anas, bos):
        expect(said(page)).to_have_text(lines, **PATIENT)
        expect(page.locator(".unsent")).to_have_count(0)
    assert history(org.admin) == lines
    expect(box(bos)).to_have_value("An unsent draft")
    bos.reload()
    expect(box(bos)).to_have_value("An unsent draft")


def test_a_message_whose_answer_was_lost_is_sent_once_even_across_a_reload(admin, enter):
    page = enter(admin)
    page.route("**/*quietly=1", lambda route: (route.fetch(), route.abort()))
    send(box(page), "Once")
    expect(page.locator(".unsent.delayed")).to_be_visible()
    send(box(page), "Then this")
    page.unroute_all(behavior="wait")
    page.reload()
    expect(said(page)).to_have_text(["Once", "Then this"])
    expect(page.locator(".unsent")).to_have_count(0)

    admin.call("PATCH", "/chat/rooms/general", archived=True)
    send(box(page), "Too late")
    expect(page.get_by_role("alert")).to_contain_text("#general is archived")
    expect(box(page)).to_have_value("Too late")


def test_a_link_opens_an_old_message_and_scrolling_brings_the_rest(admin, enter):
    answer = reply(admin, say(admin, "The question"), "The answer")
    race(4, lambda _: [say(admin, "Chatter") for _ in range(15)])
    page = enter(admin)
    expect(said(page)).to_have_count(50)
    page.locator(".scroller").evaluate("(scroller) => (scroller.scrollTop = -1e6)")
    expect(said(page)).to_have_count(61)

    open_live(page, answer["web_url"])
    expect(page.locator(".thread-panel [data-target]")).to_contain_text("The answer")
    expect(said(page).first).to_have_text("The question")
    expect(said(page).first).to_be_in_viewport()


def test_starting_conversations(server, org, ana, bo, browse):
    anas, bos = (open_live(browse(one), f"{server.url}/{org.name}/chat") for one in (ana, bo))
    anas.get_by_label("bo", exact=True).check()
    anas.get_by_role("button", name="Open conversation").click()
    send(anas.get_by_label("Message bo"), "Lunch?")
    expect(said(anas)).to_have_text(["Lunch?"])
    expect(bos.locator(".room-list .unread .count")).to_have_text("1")
    expect(bos.locator(".room-list [data-person=ana][data-online]")).to_be_visible()
    expect(bos.locator("[data-unread]")).to_have_text(["1", "1"])

    bos.get_by_label("Name").fill("Release Train")
    bos.get_by_role("button", name="Create room").click()
    expect(bos.get_by_role("heading", level=1)).to_have_text("#release-train")
    expect(anas.get_by_role("link", name="release-train")).to_be_visible()


def test_chat_works_without_shared_workers_and_without_scripts(admin, ana, room, browse, browser):
    anas = browse(ana)
    anas.add_init_script("delete window.SharedWorker")
    open_live(anas, room["web_url"])
    with browser.new_context(java_script_enabled=False) as context:
        plain = context.new_page()
        plain.goto(admin.sign_in_link())
        plain.goto(room["web_url"])
        box(plain).fill("By a plain form")
        plain.get_by_role("button", name="Send").click()
        expect(said(plain)).to_have_text(["By a plain form"])
    expect(said(anas)).to_have_text(["By a plain form"])

    anas.get_by_label("Room settings").click()
    anas.get_by_label("Topic").fill("A new topic")
    admin.call("PATCH", "/chat/rooms/general", name="renamed")
    expect(anas.get_by_role("heading", level=1)).to_have_text("#renamed")
    anas.get_by_role("button", name="Save").click()
    expect(anas.locator("#room-title")).to_have_text("#renamed A new topic", use_inner_text=True)


def test_the_card_of_a_page_follows_its_title_and_goes_once_it_is_hidden(ana, bo, enter):
    runbook = create(ana, "Runbook")
    say(ana, runbook["ref"])
    bos = enter(bo)
    ana.call("PATCH", path(runbook), title="Playbook")
    expect(bos.locator(".live-card")).to_contain_text("Playbook")
    share(ana, runbook, "private")
    bos.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(bos.get_by_text("Playbook")).to_have_count(0)


def test_on_a_phone_enter_starts_a_new_line(admin, room, browser):
    with browser.new_context(is_mobile=True, has_touch=True) as context:
        phone = context.new_page()
        phone.goto(admin.sign_in_link())
        open_live(phone, room["web_url"])
        box(phone).press_sequentially("One\nTwo")
        phone.get_by_role("button", name="Send").click()
        eventually(lambda: history(admin) == ["One\nTwo"])
