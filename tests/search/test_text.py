"""Searching issues, pull requests and chat."""

import subprocess

import pytest

from domain.search.operations import SEARCH, Search
from projections.search import queries
from projections.search.tables import ERA_EVENTS
from tests.support.people import Organisation
from tests.support.pulls import Team


def found(person, query, **fields):
    return [hit["label"] for hit in person.every("/search", query=query, **fields)]


def found_here(person, query):
    """By this process, whose limits a test can lower."""

    async def search(core):
        return await core.query(await core.sign_in(person.token, ""), SEARCH, Search(query))

    return [hit.label for hit in person.server.with_core(search).items]


def file_issue(person, title, project="DX", **fields):
    return person.post(f"/projects/{project}/issues", title=title, **fields)["key"]


@pytest.mark.slow
def test_every_type_is_found_at_once_and_can_be_filtered(org, work):
    team = Team(org, work)
    org.admin.post("/projects", name="Other", prefix="OT")
    file_issue(team.author, "Unrelated", body="A zebra crossed, after " + "many words " * 30)
    file_issue(org.admin, "Zebra stripes", "OT")
    team.reviewer.post("/issues/DX-1/comments", body="The zebra again")
    pull = team.propose("topic", title="Paint the zebra")
    pull.comment("Which zebra?")
    pull.comment("A private zebra", pending=True)
    room = org.admin.post("/projects/DX/chat/rooms", name="general")["id"]
    team.reviewer.post(f"/chat/rooms/{room}/messages", body="Zebra sighted")
    team.push("main", {"zoo.py": "ZEBRA = 1\n"})

    everything = found(org.admin, "zebra", limit=2)
    assert set(everything[:2]) == {"OT-1", "app#1"}
    assert sorted(everything[2:]) == [
        "#general",
        "DX-1",
        "DX-1 (comment)",
        "app",
        "app#1 (comment)",
    ]
    assert found(org.admin, "zebra type:PR") == ["app#1", "app#1 (comment)"]
    assert found(org.admin, "zebra", project="OT") == ["OT-1"]
    assert len(found(org.admin, "zebra project:DX")) == 6
    assert sorted(found(team.reviewer, "zebra author:me")) == [
        "#general",
        "DX-1 (comment)",
        "app#1 (comment)",
    ]
    assert found(org.admin, "dx-1") == found(org.admin, "DX-1 type:issue project:DX") == ["DX-1"]
    assert found(org.admin, "app#1 type:pr repo:app") == ["app#1"]
    for excluding in ("type:chat", "project:OT", "author:me"):
        assert found(org.admin, f"DX-1 {excluding}") == []
    assert "in quotes" in org.admin.request("GET", "/search", query="type:bug").text
    assert "only in code" in org.admin.get("/search", query="🎉")["left_out"][0]

    listed = org.admin.myelin("search", "zebra", "crossed", MYELIN_PROJECT="OT").stdout
    assert listed.startswith("issue\tDX-1\tUnrelated\tA zebra crossed, after")


@pytest.fixture(scope="module")
def polyglot(server):
    person = Organisation(server).admin
    for title, body in [
        ("Crème brûlée in Łódź", "Die STRASSE ist zu. Ёлка."),
        ("Deployment", "東京都の天気は晴れです。ภาษาไทยง่าย 배포가 실패했습니다 हिन्दी भाषा"),
        ("京都", "retry_count is wrong: the disk is full"),
        ("Full disk", "Cafe\u0301 au lait"),
        ("Pasted", "ｻｰﾊﾞｰ データ किताब। docu\u00admentation"),
    ]:
        file_issue(person, title, body=body)
    return person


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ("CREME brulee lodz", [1]),
        ("straße елка", [1]),
        ("café", [4]),
        ("サーバー ﾃﾞｰﾀ", [5]),
        ("documentation किताब", [5]),
        ("कातिब", []),
        ("त", []),
        ("“full disk”", [4]),
        ("„disk is full“", [3]),
        ("天気", [2]),
        ("晴", [2]),
        ("京都", [3, 2]),
        ("天晴", []),
        ("ไทย", [2]),
        ("실패", [2]),
        ("हिन्दी", [2]),
        ("dep", [2]),
        ("depl", [2]),
        ("deplo", [2]),
        ("deploymen", [2]),
        ("deplore", []),
        ("disk full", [4, 3]),
        ('"disk is full"', [3]),
        ('"full is disk"', []),
        ("Retry_Count", [3]),
        ("?!", []),
    ],
)
def test_what_a_query_finds(polyglot, query, numbers):
    assert found(polyglot, query) == [f"DX-{number}" for number in numbers]


def test_an_excerpt_marks_the_words_as_they_were_written(admin):
    file_issue(admin, "Long", body="Größe " * 40 + "the Straße <b>here</b> " + "after " * 60)
    ((excerpt,),) = (hit["excerpts"] for hit in admin.get("/search", query="strasse")["items"])
    assert [excerpt["text"][start:end] for start, end in excerpt["highlights"]] == ["Straße"]
    assert (excerpt["text"][:6], excerpt["text"][-1]) == ("…Größe", "…")
    page = admin.http.get(f"/{admin.org_name}/search?q=strasse").text
    assert "<mark>Straße</mark> &lt;b&gt;here" in page


def test_only_what_one_may_see_now_is_found(org, work):
    team = Team(org, work)
    file_issue(team.author, "Walrus in the open")
    for _ in range(3):
        file_issue(team.author, "Walrus in secret", confidential=True)
    team.propose("topic", title="Walrus change")
    team.push("main", {"walrus.txt": "walrus\n"})
    team.author.post("/chat/rooms/@reviewer/messages", body="Walrus between us")

    assert len(found(team.author, "walrus")) == 7
    assert len(found(org.admin, "walrus")) == 6
    first = team.reviewer.get("/search", query="walrus", type="issue", limit=1)
    assert ([hit["label"] for hit in first["items"]], first["next_cursor"]) == (["DX-1"], None)
    token = team.author.post("/tokens", name="narrow", scope=["search:read", "pull:read"])["token"]
    assert found(team.author.holding(token), "walrus") == ["app#1"]

    org.admin.call("DELETE", "/projects/DX/members/reviewer")
    assert [hit["type"] for hit in team.reviewer.every("/search", query="walrus")] == ["chat"]
    assert found(team.reviewer, "DX-1") == []
    assert team.reviewer.request("GET", "/search", query="walrus repo:app").status_code == 404
    assert found(Organisation(org.server).admin, "walrus") == []


def test_near_misses_do_not_crowd_out_a_match(admin, monkeypatch):
    file_issue(admin, "Wanted", body="the disk is full of trip reports, " + "and more " * 50)
    for _ in range(3):
        file_issue(admin, "Trigger, full disk", body="is")
    monkeypatch.setattr("commands.search.texts.MAX_CANDIDATES", 2)
    assert found_here(admin, "trip") == found_here(admin, '"disk is full"') == ["DX-1"]


def test_of_too_many_matches_the_newest_that_one_may_see_are_ranked(server, org, monkeypatch):
    reader = org.add("reader", "reader")
    for title in ("Heron", "Heron", "Other", "Heron", "Other"):
        file_issue(org.admin, title, body="heron")
    for _ in range(3):
        file_issue(org.admin, "Heron", confidential=True)
    assert found(reader, "heron") == ["DX-4", "DX-2", "DX-1", "DX-5", "DX-3"]

    monkeypatch.setattr(queries, "MAX_RANKED", 5)
    monkeypatch.setattr(queries, "NEWEST_RANKED", 4)
    # As if much else had happened between any two.
    stretch = "UPDATE read.search_{} SET position = position {} WHERE org = %s"
    for table in ("texts", "progress"):
        server.sql(stretch.format(table, f"* {ERA_EVENTS // 2}"), [org.id])
    newest = found_here(reader, "heron")
    server.sql(stretch.format("progress", f"/ {ERA_EVENTS // 2}"), [org.id])
    assert sorted(newest) == ["DX-2", "DX-3", "DX-4", "DX-5"]


def test_edited_and_deleted_text_is_gone(admin):
    file_issue(admin, "Badger title", body="Otter body")
    comment = admin.post("/issues/DX-1/comments", body="Ferret comment")["id"]
    assert [len(found(admin, word)) for word in ("badger otter", "ferret")] == [1, 1]
    admin.call("PATCH", "/issues/DX-1", title="Stoat title")
    admin.call("DELETE", f"/issues/DX-1/comments/{comment}")
    assert [len(found(admin, word)) for word in ("badger", "ferret", "stoat otter")] == [0, 0, 1]


@pytest.mark.slow
def test_no_word_is_on_disk_and_the_index_returns_after_a_crash(spare_server):
    admin = Organisation(spare_server).admin
    file_issue(admin, "Quokkatitle", body="Quokkabody")
    assert found(admin, "quokkabody") == ["DX-1"]
    spare_server.kill_everything()
    spare_server.start()
    assert found(admin, "quokkatitle") == ["DX-1"]
    assert spare_server.myelin("projection", "rebuild", "search").returncode == 0
    assert found(admin, "quokka") == ["DX-1"]
    spare_server.stop()
    on_disk = subprocess.run(["grep", "-rli", "quokk", spare_server.data], capture_output=True)
    assert (on_disk.returncode, on_disk.stdout) == (1, b"")
