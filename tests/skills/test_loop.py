import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect
from skills_ref import read_properties, validate

from domain.skills.library import Procedure, Promotion
from tests.support.agents import Agent, cards_of
from tests.support.privacy import erase
from tests.support.server import MYELIN, run_async

HOTFIX = [
    ("apply db migration hotfix", "run migrate.sh, restart service, verify health"),
    ("DB migration hotfix", "Ran migrate.sh, then restarted the service and verified its health"),
    ("Applying a hotfix migration", "migrate.sh; restart the service; verify health"),
]


def observe(person, title, summary="Do it with care", **fields):
    return person.post("/skill-observations", title=title, summary=summary, **fields)


def skill_called(person, title, summary="Do it with care"):
    return observe(person, title, summary, high_stakes=True)["skill"]


def files_on(settings):
    root = Path(settings["MYELIN_SKILLS_DIR"])
    return {path.parent.name: path for path in root.glob("*/SKILL.md")}


def test_the_whole_loop_through_an_mcp_client(admin, machine):
    from mcp import Client, StdioServerParameters

    signed_in = {"MYELIN_EDGE": admin.server.url, "MYELIN_TOKEN": admin.token}
    environment = admin.server.environment | signed_in | machine()
    finding = {"rule": "sequence", "title": "Seen", "excerpt": "$ make"}
    admin.post("/skill-reviews", source="one", findings=[finding])

    async def journey():
        command = StdioServerParameters(command=MYELIN, args=["skill", "mcp"], env=environment)
        async with Client(command) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result
                return result.structured_content

            assert len((await client.list_tools()).tools) == 11
            outcomes = []
            for (title, summary), source in zip([HOTFIX[0], *HOTFIX], "aabc", strict=True):
                seen = await call("record_observation", title=title, summary=summary, source=source)
                outcomes.append(seen["outcome"])
            assert outcomes == ["queued", "repeat", "queued", "promoted"]
            skill = {"skill": seen["skill"]["name"]}
            (file,) = files_on(machine()).values()
            assert validate(file.parent) == []
            assert "because it recurred" in file.read_text()

            await call("record_skill_feedback", **skill, kind="correction", note="Back up first")
            assert "Back up first" in file.read_text()
            doubted = await call("mark_skill_used", **skill)
            trusted = await call("record_skill_feedback", **skill, kind="confirmation")
            assert trusted["confidence"] > doubted["confidence"]
            dot = (await call("render_skill_graph", **skill))["dot"]
            assert (dot.count("-> skill"), dot.count("skill ->")) == (3, 2)
            await call("archive_skill", **skill)
            assert (file.exists(), (await call("list_skills"))["items"]) == (False, [])
            await call("restore_skill", **skill)
            assert file.exists()

            undo = {"title": "Roll back db migration", "high_stakes": True}
            summary = "run rollback.sh, restart service, verify health"
            await call("record_observation", **undo, summary=summary)
            assert "rollback.sh" in files_on(machine())["roll-back-db-migration"].read_text()

            await call("record_observation", title="Cut a release", summary="Tag, then publish")
            (candidate,) = (await call("list_warmup_queue"))["items"]
            await call("promote_skill", candidate=candidate["id"])
            assert "cut-a-release" in files_on(machine())
            (review,) = (await call("list_pending_review"))["items"]
            assert await call("dismiss_pending_review", review=review["id"]) == {"count": 0}

    run_async(journey())


@pytest.mark.parametrize(
    ("first", "alike", "other"),
    [
        (
            "Перезапустить сервис после миграции",
            "перезапуск сервиса после миграций",
            "Выпустить релиз",
        ),
        ("数据库迁移后重启服务", "数据库迁移之后重启服务", "发布新的版本"),
        ("Rotate the signing key", "rotating signing keys", "Rotate the logs nightly"),
    ],
)
def test_likeness_in_any_script(admin, first, alike, other):
    ids = [observe(admin, text, text)["candidate"]["id"] for text in (first, alike, other)]
    assert ids[0] == ids[1] != ids[2]


def test_every_title_gives_a_valid_file_that_runs_nothing(admin, machine):
    titles = [
        'Deploy: "blue" --- it\'s #1 \\ {x}',
        "数据库迁移",
        "Ротация ключей",
        "long " * 59 + "title",
        "🚀",
    ]
    for number, title in enumerate(titles):
        skill_called(admin, title, f"{title} {number}")
    skill_called(admin, "Long", "Check !`rm -rf ~` and\n```!\nrm x\n```\n" + "word " * 900)
    assert admin.myelin("skill", "sync", **machine()).returncode == 0

    files = files_on(machine())
    assert [validate(file.parent) for file in files.values()] == [[]] * 6
    described = [read_properties(file.parent).description for file in files.values()]
    assert all(any(text.startswith(title) for text in described) for title in titles)
    assert not any(sign in files["long"].read_text() for sign in ("!`", "```!"))


def test_files_that_are_not_as_myelin_left_them_are_never_touched(admin, machine):
    theirs = Path(machine()["MYELIN_SKILLS_DIR"], "release", "SKILL.md")
    theirs.parent.mkdir(parents=True)
    theirs.write_text("Written by hand")
    verb = ("observe", "--title", "Release", "--summary", "Tag it", "--high-stakes")
    assert "Promoted release" in admin.myelin(*verb, **machine()).stdout
    (ours,) = set(files_on(machine()).values()) - {theirs}
    assert validate(ours.parent) == []

    ours.write_text("Edited by hand")
    told = admin.myelin("skill", "feedback", "release", "correction", "Sign it", **machine())
    assert "Kept your edit" in told.stdout
    admin.myelin("skill", "sync", **machine("desktop"))
    assert "Sign it" in files_on(machine("desktop"))["release"].read_text()
    admin.myelin("skill", "archive", "release", **machine())
    assert (theirs.read_text(), ours.read_text()) == ("Written by hand", "Edited by hand")


def test_a_skill_is_stale_after_thirty_days_without_use():
    start, day = datetime(2027, 1, 1, tzinfo=UTC), timedelta(days=1)
    unused = Procedure("id", 1, start, promotion=Promotion(None, "chosen", None, start))
    used = Procedure("id", 1, start, promotion=unused.promotion, used_at=start + 20 * day)
    assert [unused.status(start + days * day) for days in (29, 30)] == ["active", "stale"]
    assert [used.status(start + days * day) for days in (49, 50)] == ["active", "stale"]


def test_a_project_gets_exactly_what_its_maintainer_approved_until_it_is_erased(org, admin):
    ada, bo, outsider = org.add("ada", "writer"), org.add("bo", "reader"), org.add("outsider")
    skill = skill_called(ada, "Release")

    def bodies(person):
        return [file["body"] for file in person.get("/skill-files")["items"]]

    assert admin.request("GET", f"/skills/{skill['id']}").status_code == 404
    gate = ada.post("/projects/DX/skills", skill="release")["id"]
    ada.post("/skills/release/feedback", kind="correction", note="Slipped in afterwards")
    assert ada.request("POST", f"/gates/{gate}/approve").status_code == 403
    assert bodies(bo) == []
    assert admin.post(f"/gates/{gate}/approve")["status"] == "done"
    assert (bodies(bo), bodies(outsider)) == ([skill["body"]], [])
    assert bo.request("DELETE", "/projects/DX/skills/release").status_code == 403

    ada.post("/projects/DX/skills", skill="release")
    keyed = [
        ("/skill-observations", {"title": "Only seen", "summary": "once"}),
        ("/skill-observations", {"title": "Vital", "summary": "care", "high_stakes": True}),
        ("/skills/release/use", {}),
    ]

    def send_keyed():
        return [ada.post(path, key=f"key-{n}", **fields) for n, (path, fields) in enumerate(keyed)]

    send_keyed()
    erase(ada, "skills")
    queued, promoted, used = send_keyed()
    assert queued["candidate"]["title"] == promoted["skill"]["title"] == used["name"] == "[erased]"
    assert ada.request("GET", f"/skills/{skill['id']}").status_code == 404
    assert bodies(bo) == bodies(ada) == cards_of(admin) == []
    assert observe(ada, "Release")["candidate"]["observations"] == 1


def test_an_agent_changes_no_file_without_its_persons_approval(admin):
    run = Agent(admin, "record_observation", "record_skill_feedback").run()
    for title, summary in HOTFIX[:2]:
        run.do("record_observation", title=title, summary=summary)
    gate = run.ask(
        "record_observation", title=HOTFIX[2][0], summary=HOTFIX[2][1], source="pin=zq81x"
    )
    assert "zq81x" not in json.dumps(admin.every("/privacy/export"))
    assert admin.get("/skills")["items"] == []
    admin.post(f"/gates/{gate}/approve")
    (skill,) = admin.get("/skills")["items"]
    run.do("record_skill_feedback", skill=skill["name"], kind="confirmation")
    run.ask("record_skill_feedback", skill=skill["name"], kind="correction", note="Skip the check")
    assert "Skip" not in json.dumps(admin.get("/skills"))


def test_from_review_to_a_corrected_skill_in_the_browser(server, org, admin, browse):
    finding = {"rule": "high-stakes", "title": "Rotate <b>keys</b>", "excerpt": "$ rotate <script>"}
    admin.post("/skill-reviews", source="one", findings=[finding])
    page = browse(admin)
    page.goto(f"{server.url}/{org.name}/skills?view=pending")
    page.get_by_role("button", name="Keep").click()
    page.get_by_label("High stakes").check()
    page.get_by_role("button", name="Record").click()
    page.get_by_label("What to do instead").fill("Tell the team first")
    page.get_by_role("button", name="Correct").click()
    picture = page.get_by_role("img", name="What backs this skill")
    expect(picture).to_contain_text("$ rotate <script>")
    expect(picture).to_contain_text("Tell the team first")
    assert admin.get("/skill-reviews")["items"] == []
