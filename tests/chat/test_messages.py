import base64

import pytest

from domain.chat import message_operations as messages
from domain.chat import room_operations as rooms
from domain.tokens.model import token_id
from store.database import Held
from tests.support.chat import counts, delete, history, make_room, reply, say
from tests.support.inbox import backlinks, file, inbox, links, unread
from tests.support.people import race


def test_racing_messages_get_one_order_and_a_repeated_key_one_message(room, admin):
    sent = race(12, lambda index: say(admin, f"m{index // 2}", key=f"k{index // 2}"))
    assert sorted({message["number"] for message in sent}) == [1, 2, 3, 4, 5, 6]
    assert history(admin) == [body for _, body in sorted({(m["number"], m["body"]) for m in sent})]


def test_history_pages_both_ways_and_around_a_message(room, admin):
    for number in range(1, 8):
        say(admin, str(number))

    def page(**fields):
        return admin.get("/chat/rooms/general/messages", limit=3, **fields)

    latest = page()
    assert (history(admin, limit=3), latest["later_cursor"]) == (["5", "6", "7"], None)
    earlier = page(cursor=latest["next_cursor"])
    assert [each["body"] for each in earlier["items"]] == ["2", "3", "4"]
    assert page(cursor=earlier["next_cursor"])["next_cursor"] is None
    assert page(cursor=earlier["later_cursor"]) == latest
    assert page(around=3) == earlier
    assert admin.request("GET", "/chat/rooms/general/messages", cursor="x").status_code == 422


def test_a_thread_keeps_its_replies_and_tells_those_in_it(room, admin, ana, bo):
    root = say(admin, "Ship it?")
    first = reply(ana, root, "Yes")
    second = reply(bo, first, "Agreed")
    assert second["thread"] == root["id"]
    assert history(admin) == ["Ship it?"]
    thread = bo.get(f"/chat/messages/{second['id']}/replies")
    assert [each["body"] for each in thread["items"]] == ["Yes", "Agreed"]
    assert (thread["root"]["reply_count"], thread["root"]["repliers"]) == (2, ["ana", "bo"])
    assert inbox(admin) == inbox(ana) == [("#general", "replied")]
    assert inbox(bo) == []

    delete(admin, root)
    assert history(admin) == [""]
    delete(ana, first)
    delete(admin, second)
    assert (history(admin), unread(admin), unread(ana)) == ([], 0, 0)
    assert ana.request("POST", f"/chat/messages/{root['id']}/replies", body="x").status_code == 404


def test_only_the_author_edits_and_a_maintainer_may_also_delete(room, admin, ana, bo):
    path = f"/chat/messages/{say(ana, 'Frist')['id']}"
    assert admin.request("PATCH", path, body="Mine").status_code == 403
    assert bo.request("DELETE", path).status_code == 403
    assert ana.call("PATCH", path, body="First")["edited_at"]
    assert history(bo) == ["First"]
    assert admin.call("DELETE", path)["deleted"]
    assert ana.request("PATCH", path, body="Back").status_code == 404


def test_a_replay_never_serves_what_was_edited_away_or_deleted(room, admin):
    message = say(admin, "hunter2", key="post")
    path = f"/chat/messages/{message['id']}"
    admin.call("PUT", f"{path}/reactions/tada", "react")
    admin.call("PATCH", path, "edit", body="hunter3")
    assert say(admin, "hunter2", key="post")["body"] == "hunter3"
    delete(admin, message)
    replays = [
        say(admin, "hunter2", key="post"),
        admin.call("PATCH", path, "edit", body="hunter3"),
        admin.call("PUT", f"{path}/reactions/tada", "react"),
        admin.get(path),
    ]
    assert [(each["deleted"], each["body"]) for each in replays] == [(True, "")] * 4


def test_text_topics_and_names_of_files_are_sealed_in_the_chat_scope(server, org, room, admin):
    say(admin, "Plaintext")
    files = [{"name": "Plaintext.txt", "content": ""}]
    admin.post("/chat/rooms/general/uploads", files=files)
    assert history(admin) == ["Plaintext", ""]
    for table in ("log.events", "log.receipts", "read.messages"):
        stored = str(server.sql(f"SELECT t::text FROM {table} t WHERE org = %s", [org.id]))
        assert "Plaintext" not in stored
        assert "Release coordination" not in stored
    keys = server.sql("SELECT data FROM log.events WHERE org = %s AND stream ~ '^keys'", [org.id])
    assert ["chat-messages" in data for (data,) in keys] == [True]


def test_each_emoji_has_one_spelling_and_is_no_free_text(room, admin, ana):
    path = f"/chat/messages/{say(admin, 'Done')['id']}/reactions"
    for person, typed in ((admin, "+1"), (admin, "👍"), (ana, ":ThumbsUp:"), (ana, "❤")):
        person.call("PUT", f"{path}/{typed}")
    assert admin.call("PUT", f"{path}/heart")["reactions"] == [
        {"emoji": "👍", "people": ["admin", "ana"]},
        {"emoji": "❤️", "people": ["ana", "admin"]},
    ]
    ana.call("DELETE", f"{path}/❤️")
    assert len(admin.call("DELETE", f"{path}/heart")["reactions"]) == 1
    for typed in ("my password", "👍👍", ":tada:x:tada:"):
        assert admin.request("PUT", f"{path}/{typed}").status_code == 422


def test_unread_counts_what_others_said_since_the_mark(room, admin, ana):
    first = say(admin, "One")
    reply(admin, first, "In a thread")
    mention = say(admin, "Two, @ana")
    last = say(admin, "Three")
    assert (counts(ana), counts(admin)) == ((3, 1), (0, 0))
    ana.post("/chat/rooms/general/read", through=first["number"])
    delete(admin, last)
    assert counts(ana) == (1, 1)
    assert ana.post("/chat/rooms/general/read", through=10**6)["read_through"] == last["number"]
    ana.post("/chat/rooms/general/read", through=mention["number"] - 1)
    assert counts(ana) == (0, 0)
    race(10, lambda _: [say(admin, "More") for _ in range(11)])
    assert counts(ana) == (100, 0)
    say(ana, "Caught up")
    assert (counts(ana), counts(admin)) == ((0, 0), (1, 0))


def test_a_mention_follows_the_text(room, admin, ana, bo):
    message = say(admin, "@ana, and `@bo` is code")
    assert (inbox(ana), inbox(bo)) == ([("#general", "mentioned")], [])
    admin.call("PATCH", f"/chat/messages/{message['id']}", body="I meant @bo")
    assert (unread(ana), unread(bo)) == (0, 1)
    assert bo.get("/inbox")["items"][0]["web_url"] == message["web_url"]
    delete(admin, message)
    assert unread(bo) == 0


def test_what_is_read_in_chat_is_read_in_the_inbox(room, admin, ana):
    root = say(ana, "A question")
    reply(admin, root, "An answer")
    reply(admin, root, "And more, @ana")
    seen, _ = say(admin, "First, @ana"), say(admin, "Second, @ana")
    assert unread(ana) == 4
    ana.post("/chat/rooms/general/read", through=seen["number"])
    assert unread(ana) == 3
    ana.post("/chat/rooms/general/read", thread=root["id"])
    assert (unread(ana), counts(ana)) == (1, (1, 1))


def test_a_direct_conversation_reaches_the_inbox_once_and_not_at_every_line(ana, bo):
    first = say(ana, "Are you there?", "@bo")
    say(ana, "Hello?", "@bo")
    assert inbox(bo) == [("@ana", "direct_message")]
    delete(ana, first)
    assert unread(bo) == 0


def test_a_bare_address_is_a_link(room, admin):
    page = admin.http.get(say(admin, "See https://example.com/a_b_c, not setup.py")["web_url"]).text
    assert '<a href="https://example.com/a_b_c"' in page
    assert "</a>, not setup.py" in page


def test_the_whole_room_can_be_called(org, room, admin, ana, bo):
    stranger = org.add("stranger")
    assert say(ana, "`@room` and @rooms")["mentions"] == []
    assert sorted(say(ana, "Deploying, @room")["mentions"]) == ["admin", "bo"]
    assert [unread(person) for person in (admin, ana, bo, stranger)] == [1, 0, 1, 0]


def test_a_card_is_live_and_only_for_those_who_may_see_it(room, admin, ana):
    public, secret = file(admin, "Open work"), file(admin, "Hole", confidential=True)
    message = say(admin, f"See {public} and {secret} and DX-99")
    admin.call("PATCH", f"/issues/{public}", title="Renamed", status="Done")

    def cards(person):
        shown = person.get(f"/chat/messages/{message['id']}")["cards"]
        return [(card["title"], card["state"]) for card in shown]

    assert cards(admin) == [("Renamed", "closed"), ("Hole", "open")]
    assert cards(ana) == [("Renamed", "closed")]
    assert ana.request("POST", "/chat/rooms/general/refs", ref=secret).status_code == 404
    assert (links(ana, message["ref"]), backlinks(ana, public)) == ([public], ["#general"])
    delete(admin, message)
    assert backlinks(admin, public) == []


def test_files_are_served_until_their_message_is_deleted(org, room, admin, ana):
    content = bytes(range(256)) * 5000
    files = [{"name": "dump.bin", "content": base64.b64encode(content).decode()}]
    root = say(admin, "Logs?")
    message = ana.post("/chat/rooms/general/uploads", "up", files=files, thread=root["id"])
    address = message["attachments"][0]["web_url"]
    assert (message["thread"], admin.http.get(address).content) == (root["id"], content)
    assert org.add("stranger").http.get(address).status_code == 404
    delete(ana, message)
    assert admin.http.get(address).status_code == 404
    replay = ana.post("/chat/rooms/general/uploads", "up", files=files, thread=root["id"])
    assert replay["attachments"] == []


@pytest.mark.parametrize("body", ["", " \n", "x" * 40_001], ids=["empty", "blank", "long"])
def test_a_message_must_have_a_sensible_length(room, admin, body):
    response = admin.request("POST", "/chat/rooms/general/messages", body=body)
    assert (response.status_code, history(admin)) == (422, [])


def test_a_thread_cannot_be_continued_from_another_room(room, admin):
    make_room(admin, "other")
    fields = {"ref": room["ref"], "thread": say(admin, "Here")["id"]}
    assert admin.request("POST", "/chat/rooms/other/refs", **fields).status_code == 422


def test_a_fresh_process_reads_as_little_of_a_long_room_as_of_a_new_one(
    server, org, room, admin, ana, monkeypatch
):
    rows_read, plain_rows = {}, Held.rows

    async def counting(self, statement, *arguments):
        rows = await plain_rows(self, statement, *arguments)
        # How often a read asks whether the projector has caught up is a matter of timing,
        # and so is whether it is repeated because the pool has grown.
        if "feed.checkpoints" not in statement:
            rows_read[statement, repr(arguments)] = len(rows)
        return rows

    async def visit(core):
        session = await core.session(org.id, token_id(ana.token), "")
        rows_read.clear()
        await core.query(session, rooms.LIST_ROOMS, rooms.ListRooms())
        await core.query(
            session, messages.READ_MESSAGES, messages.ReadRoom(room="general", limit=1)
        )
        await core.execute(session, messages.POST, messages.Post("Hi", room="general"))
        await core.execute(session, rooms.MARK_READ, rooms.MarkRead(room="general"))

    def cost_after(count):
        for _ in range(count):
            say(ana, "More")
            ana.post("/chat/rooms/general/read")
        history(ana)
        server.with_core(visit)
        return sum(rows_read.values())

    monkeypatch.setattr(Held, "rows", counting)
    assert cost_after(2) == cost_after(40)


def test_a_mention_does_not_wait_for_an_outsider_to_join(org, admin, ana, room):
    cy = org.add("cy")
    message = say(ana, "Should we ask @cy?")
    admin.call("PUT", "/projects/DX/members/cy", role="reader")
    assert counts(cy) == (1, 0)
    reply(admin, message, "No")
    assert cy.get("/inbox")["items"] == []
