import pytest
from playwright.sync_api import expect

from domain.ci.logs import GROUP_END, GROUP_START
from tests.support.ci import simple, workflow

FILES = workflow("""
    name: Release
    on:
      workflow_dispatch:
        inputs:
          place: {type: choice, options: [staging, live], description: Where to deploy}
    jobs:
      lint: {runs-on: probe, steps: [run: lint]}
      test:
        name: <b>test</b>
        runs-on: probe
        strategy: {matrix: {python: ['3.11', '3.12']}, fail-fast: false}
        steps: [run: 'test ${{ secrets.KEY }}']
      deploy: {runs-on: probe, needs: [lint, test], steps: [run: deploy]}
""") | workflow("on: [release, push]\njobs:\n  a: {runs-on: a, steps: [uses: a/b@v1]}", "other")


@pytest.mark.slow
def test_a_run_is_set_up_started_followed_and_repeated_in_the_browser(org, team, probe, browse):
    team.push("main", FILES, "Prepare the release")
    probe.await_runs(1)
    page, home = browse(team.admin), f"{org.server.url}/{org.name}"
    page.goto(f"{home}/settings/runners")
    page.get_by_label("Name").fill("builder")
    page.get_by_role("button", name="Add runner").click()
    expect(page.locator(".secret pre")).to_contain_text("myl_")
    page.goto(f"{home}/repos/app/-/settings")
    page.get_by_role("link", name="Manage secrets").click()
    page.get_by_label("Name").fill("key")
    page.get_by_label("Value").fill("two\nlines")
    page.get_by_role("button", name="Save secret").click()
    expect(page.get_by_role("button", name="Remove KEY")).to_be_visible()
    page.get_by_role("link", name="The project's secrets").click()
    expect(page.get_by_text("No secrets yet.")).to_be_visible()

    page.goto(f"{home}/repos/app/-/workflows")
    page.get_by_text("Run by hand").click()
    page.get_by_label("Where to deploy").select_option("live")
    page.get_by_role("button", name="Run workflow").click()
    lint, first, second = probe.claim(), probe.claim(), probe.claim()
    assert (first.contexts["inputs"], first.given["secrets"]) == (
        {"place": "live"},
        {"KEY": "two\nlines"},
    )
    lint.finish()
    second.finish()
    page.get_by_role("link", name="<b>test</b> (3.11)").click()
    first.step(0, "Set up", "succeeded", "ready\n")
    first.step(1, "Test", "running", "\x1b[32mpassed\x1b[0m <script>alert(1)</script>\n\x1b[3")
    output = page.locator("details", has_text="Test").locator("pre")
    expect(output.locator(".ansi-2")).to_have_text("passed")
    first.say("1m1 failed\x1b[0m\n")
    first.put("artifacts/report", b"zipped")
    note = {"level": "error", "message": "Expected 2", "file": "test_a.py", "line": 3}
    first.finish("failed", summary="## Results\nOne failed", annotations=[note])
    expect(output).to_have_text("passed <script>alert(1)</script>\n1 failed\n")
    expect(page.locator(".run-status")).to_have_text("Failed")
    expect(page.get_by_role("heading", name="Results")).to_be_visible()
    page.get_by_text("Set up").click()
    expect(page.locator("pre").first).to_have_text("ready\n")
    with page.expect_download() as download:
        page.get_by_role("link", name="report").click()
    assert download.value.path().read_bytes() == b"zipped"
    raw = page.request.get(f"{home}/repos/app/-/runs/2/jobs/2/log.txt")
    assert raw.text().endswith("</script>\n1 failed\n")

    page.get_by_role("button", name="Re-run failed jobs").click()
    page.get_by_role("button", name="Cancel run").click()
    expect(page.get_by_text("admin cancelled it").first).to_be_visible()
    page.get_by_role("link", name="CI", exact=True).click()
    expect(page.locator(".rows [role=img]")).to_have_count(2)


def test_a_group_of_lines_folds_when_it_ends_and_a_failed_read_is_tried_again(team, probe, browse):
    team.push("main", simple())
    lease = probe.claim()
    lease.step(0, "Build", "running", f"{GROUP_START}Install\nfetching\n{GROUP_END[:4]}")
    page = browse(team.admin)
    page.route("**/log?*", lambda route: route.abort())
    page.goto(probe.view()["web_url"])
    expect(page.locator("pre[data-reading=failed]")).to_be_visible()
    page.unroute("**/log?*")
    expect(page.get_by_text("fetching")).to_be_visible(timeout=15_000)

    lease.say(f"{GROUP_END[4:]}between\n{GROUP_START}Compile\nit broke\n")
    expect(page.get_by_text("it broke")).to_be_visible()
    expect(page.get_by_text("between")).to_be_visible()
    expect(page.get_by_text("fetching")).to_be_hidden()
    page.locator("summary", has_text="Install").press("Enter")
    expect(page.get_by_text("fetching")).to_be_visible()
    raw = team.admin.http.get(page.get_by_role("link", name="Raw log").get_attribute("href"))
    assert raw.text == "Install\nfetching\nbetween\nCompile\nit broke\n"
