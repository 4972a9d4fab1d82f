import json

from store.shelves import keyring_shelf, put_bytes
from tests.support.knowledge import authors, create, edit, path
from tests.support.people import Organisation, race


def test_the_doc_verbs(admin, org, tmp_path):
    def run(*arguments):
        done = admin.myelin("doc", "page", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    issue = admin.post("/projects/DX/issues", title="Ship it")
    creating = ["create", "--title", "Deployment runbook", "--template", "runbook"]
    assert "shared with DX" in run(*creating, "--idempotency-key", "deployment-runbook")
    page = json.loads(run(*creating, "--idempotency-key", "deployment-runbook", "--json"))
    assert run("list").count("Deployment runbook") == 1
    linking = ["link", page["id"], issue["ref"], "--note", "Delivery is tracked by"]
    for _ in range(2):
        run(*linking, "--idempotency-key", "deployment-issue")
    shown = run("get", page["ref"])
    assert "## Roll back" in shown
    assert shown.count(f"Delivery is tracked by {issue['ref']}") == 1

    file = tmp_path / "page.md"
    file.write_text(run("get", page["id"], "--markdown").replace("## Steps", "## Do this"))
    assert "revision 3" in run("edit", page["id"], "--body-file", str(file), "--base-revision", "2")
    assert "-## Steps\n+## Do this\n" in run("diff", page["id"])
    assert "Deployment runbook" in run("tree")


def test_without_a_project_a_page_is_its_owners_alone(server):
    admin = Organisation(server, project=False).admin
    made = admin.myelin("doc", "page", "create", "--title", "Notes", "--template", "spec")
    assert "private to you" in made.stdout
    assert [page["project"] for page in admin.every("/pages")] == [None]


def test_markdown_comes_back_as_typed_and_is_sealed(ana, server, org):
    body = "\n\n#  Zebra \r\n\r\n* one\t\n+ two\n\n\n\n    code\n\n[x]: /y\n<b>&amp;</b>  \n\n "
    page = create(ana, "Quagga", body)
    assert ana.get(path(page))["body"] == body
    assert edit(ana, page, body + "\nmore")["body"] == body + "\nmore"
    stored = server.sql("SELECT data::text FROM log.events WHERE org = %s", [org.id])
    assert not [word for word in ("Zebra", "Quagga") if word in str(stored)]


def test_a_block_keeps_its_author_until_it_is_changed(ana, bo):
    page = create(ana, body="first\n\nsecond\n\n- a\n- b")
    page = edit(bo, page, "second\n\nfirst\n\n- a\n- b!\n- c\n")
    assert authors(page) == [
        ("ana", "second"),
        ("ana", "first"),
        ("ana", "- a"),
        ("bo", "- b!"),
        ("bo", "- c"),
    ]
    assert edit(ana, page, page["body"])["revision"] == 2


def test_racing_edits_to_different_blocks_all_hold(ana, bo):
    page = create(ana, body="".join(f"- [ ] step {n}\n" for n in range(8)))
    race(
        8,
        lambda n: edit(
            [ana, bo][n % 2], page, page["body"].replace(f"[ ] step {n}", f"[x] step {n}")
        ),
    )
    after = ana.get(path(page))
    assert (after["body"], after["conflicts"]) == (page["body"].replace("[ ]", "[x]"), [])
    assert [author for author, _ in authors(after)] == ["ana", "bo"] * 4


def test_a_conflict_keeps_both_texts_until_someone_settles_it(ana, bo):
    page = create(ana, body="Intro\n\nWait 5 s")
    edit(ana, page, "Intro\n\nWait 10 s", title="Renamed")
    both = edit(bo, page, "Intro\n\nWait 60 s", title=page["title"])
    assert authors(both)[1:] == [("ana", "Wait 10 s"), ("bo", "Wait 60 s")]
    assert both["title"] == "Renamed"
    assert both["conflicts"] == [[block["id"] for block in both["blocks"][1:]]]
    elsewhere = edit(ana, both, both["body"].replace("Intro", "Start"))
    assert elsewhere["conflicts"] == both["conflicts"]
    assert edit(ana, elsewhere, "Start\n\nWait 60 s")["conflicts"] == []
    assert ana.post(path(page, "/restore"), revision=3)["conflicts"] == both["conflicts"]
    assert ana.call("PATCH", path(page), resolve=True)["conflicts"] == []


def test_a_text_with_no_base_cannot_overwrite_someone_else(ana, bo):
    page = create(ana, body="one")
    assert ana.call("PATCH", path(page), body="two")["body"] == "two"
    refused = bo.request("PATCH", path(page), body="three")
    assert (refused.status_code, "ana wrote revision 2" in refused.text) == (409, True)
    assert bo.request("PATCH", path(page), body="three", base_revision=9).status_code == 404


def test_history_diff_and_restore(ana, bo, server, org):
    page = create(ana, "Old name", "keep\n\nlose")
    edit(bo, page, "keep\n\nwin", title="New name")
    diff = ana.get(path(page, "/diff"))
    changed = [(line["kind"], line["text"]) for line in diff["hunks"][0]["lines"]][2:]
    assert changed == [("removed", "lose\n"), ("added", "win\n")]
    assert ana.get(path(page), revision=1)["title"] == "Old name"
    restored = bo.post(path(page, "/restore"), revision=1)
    assert (restored["title"], authors(restored)) == ("Old name", authors(page))
    history = ana.every(path(page, "/revisions"), limit=2)
    assert [(each["revision"], each["change_kind"], each["author"]) for each in history] == [
        (3, "restored", "bo"),
        (2, "edited", "bo"),
        (1, "created", "ana"),
    ]
    names = server.sql(
        "SELECT name FROM log.events WHERE org = %s AND subject = %s ORDER BY position",
        [org.id, page["ref"]],
    )
    assert names == [("knowledge.page.created",), *[("knowledge.page.updated",)] * 2]


def test_a_link_is_one_attributed_block_however_often_it_is_sent(ana, bo, admin):
    page, issue = create(ana, body="Intro\n"), ana.post("/projects/DX/issues", title="Ship")
    race(4, lambda n: bo.post(path(page, "/links"), f"key-{n % 2}", target="DX-1", note="See"))
    linked = ana.get(path(page))
    assert authors(linked) == [("ana", "Intro"), ("bo", f"See {issue['ref']}")]
    assert (linked["revision"], linked["blocks"][1]["kind"]) == (2, "link")
    assert [each["ref"] for each in ana.every("/refs/backlinks", ref=issue["ref"])] == [page["ref"]]
    assert authors(edit(ana, page, "Start\n"))[1] == authors(linked)[1]

    admin.post("/projects", name="Secret", prefix="SEC")
    admin.post("/projects/SEC/issues", title="Hidden")
    assert bo.request("POST", path(page, "/links"), target="SEC-1").status_code == 404


def test_erasing_one_persons_key_leaves_the_others_blocks(ana, bo, admin, server, org):
    page = edit(bo, create(ana, body="- a\n- c\n"), "- a\n- b\n- c\n")
    ((data,),) = server.sql(
        "SELECT data::text FROM log.events WHERE org = %s AND name = 'privacy.key.created'"
        " AND subject LIKE '%%/bo'",
        [org.id],
    )
    assert json.loads(data)["scope"] == "knowledge-pages"
    put_bytes(keyring_shelf(server.settings), f"{org.id}/{json.loads(data)['key']}.erased", b"")
    org.add("cy")  # Moves the access position, which ends cached keys.

    page = ana.get(path(page))
    expected = [("ana", "- a"), ("bo", "[erased]"), ("ana", "- c")]
    assert authors(page) == expected
    assert authors(edit(admin, page, page["body"] + "- d\n")) == [*expected, ("admin", "- d")]


def test_bad_input_is_refused(ana):
    for fields, status in [
        ({"title": " "}, 422),
        ({"title": "a", "template": "poem"}, 422),
        ({"title": "a", "template": "spec", "body": "b"}, 422),
        ({"title": "a", "visibility": "project"}, 422),
        ({"title": "a", "parent": "nonsense"}, 404),
        ({"title": "a", "body": "a\n" * 20_001}, 413),
    ]:
        assert ana.request("POST", "/pages", **fields).status_code == status, fields
    assert ana.every("/pages") == []


def test_a_long_page_can_be_merged(ana, bo):
    page = create(ana, body="".join(f"- step {n}\n" for n in range(4000)))
    edit(ana, page, page["body"].replace("0\n", "0!\n"))
    after = edit(bo, page, page["body"].replace("5\n", "5?\n"))
    assert after["body"] == page["body"].replace("0\n", "0!\n").replace("5\n", "5?\n")


def test_a_link_or_a_new_title_does_not_let_a_stale_text_overwrite_others(ana, bo):
    page = create(bo, body="one")
    edit(ana, page, "one\n\ntwo")
    bo.post(path(page, "/links"), target=create(bo)["ref"])
    bo.call("PATCH", path(page), title="Renamed")
    refused = bo.request("PATCH", path(page), body="1")
    assert refused.status_code == 409
    assert "ana wrote revision 2" in refused.text
