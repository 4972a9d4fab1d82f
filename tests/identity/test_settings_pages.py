import subprocess

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.people import Person


@pytest.mark.slow
def test_ones_own_account_tokens_and_keys(server, org, browse, tmp_path):
    member = org.add("member", "writer")
    page, elsewhere = browse(member), browse(member)
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("E-mail address").fill("member@example.test")
    press(page, "Save address")
    expect(page.get_by_role("status")).to_contain_text("address is saved")
    page.get_by_label("New password").fill("a ladder of green bottles")
    page.get_by_label("Once more").fill("a ladder of green bottles")
    press(page, "Save password")
    expect(page.get_by_label("Current password")).to_be_visible()
    assert member.get("/account")["email"] == "member@example.test"
    elsewhere.reload()
    expect(elsewhere.get_by_role("heading", name="Sign in to Myelin")).to_be_visible()

    page.get_by_role("link", name="Tokens").click()
    page.get_by_label("Name").fill("<b>Nightly</b>")
    page.get_by_label("Expires").select_option("7d")
    press(page, "Create token")
    expect(page.get_by_role("alert")).to_contain_text("at least one scope")
    page.get_by_label("issue:read").check()
    press(page, "Create token")
    program = member.holding(page.locator(".secret pre").inner_text())
    assert program.request("GET", "/issues").status_code == 200
    assert program.request("GET", "/repos").status_code == 403
    expect(page.get_by_role("listitem").filter(has_text="Nightly")).to_contain_text("Expires")
    press(page, "Revoke <b>Nightly</b>")
    expect(page.get_by_text("Nightly")).to_have_count(0)
    assert program.request("GET", "/issues").status_code == 401

    key = tmp_path / "key"
    subprocess.run(
        ["ssh-keygen", "-qt", "ed25519", "-N", "", "-C", "laptop", "-f", key], check=True
    )
    page.get_by_role("link", name="SSH keys").click()
    page.get_by_label("Public key").fill(key.read_text())
    press(page, "Add key")
    expect(page.get_by_role("alert")).to_contain_text("private")
    assert "OPENSSH" not in page.content()
    page.get_by_label("Public key").fill(key.with_suffix(".pub").read_text())
    press(page, "Add key")
    press(page, "Remove laptop")
    expect(page.get_by_text("No keys yet")).to_be_visible()

    page.get_by_role("link", name="People").click()
    expect(page.get_by_role("main").get_by_role("listitem")).to_have_count(2)
    expect(page.get_by_role("button", name="Invite")).to_have_count(0)
    assert page.goto(f"{server.url}/{org.name}/settings/people/admin").status == 403


def test_an_owner_invites_promotes_and_deactivates(server, org, admin, browse, visitor):
    member, page = org.add("member"), browse(admin)
    people = f"{server.url}/{org.name}/settings/people"
    page.goto(people)
    page.get_by_label("Name").fill("newcomer")
    press(page, "Invite")
    assert "newcomer" in visitor().get(page.locator(".secret pre").inner_text()).text

    page.goto(f"{people}/admin")
    page.get_by_label("Role").select_option("member")
    press(page, "Save role")
    expect(page.get_by_role("alert")).to_contain_text("only owner")

    page.goto(f"{people}/member")
    page.get_by_label("Role").select_option("owner")
    press(page, "Save role")
    press(page, "Make a reset link")
    reset = page.locator(".secret pre").inner_text()
    assert member.get("/me")["role"] == "owner"
    assert visitor().get(reset).status_code == 200
    page.get_by_text("Deactivate member…").click()
    press(page, "Yes, deactivate")
    press(page, "Reactivate")
    expect(page.get_by_role("button", name="Save role")).to_be_visible()
    assert member.request("GET", "/me").status_code == 401
    assert visitor().get(reset).status_code == 401


def test_a_maintainer_manages_a_projects_members(server, org, browse):
    maintainer, member = org.add("keeper", "maintainer"), org.add("member")
    members = f"/{org.name}/projects/DX/members"
    assert member.http.get(members).status_code == 404
    page = browse(maintainer)
    page.goto(f"{server.url}/{org.name}/projects/DX")
    page.get_by_role("link", name="Members and roles").click()
    page.get_by_label("Person").select_option("member")
    press(page, "Add member")
    page.get_by_label("Role of member").click()
    page.get_by_role("button", name="Reader").click()
    expect(page.get_by_label("Role of member")).to_have_text("Reader")

    assert "Role of" not in member.http.get(members).text
    promotion = {"action": "member", "user": "member", "role": "maintainer"}
    assert member.http.post(members, data=promotion).status_code == 403
    page.get_by_label("Role of member").click()
    press(page, "Remove from the project")
    expect(page.get_by_label("Role of member")).to_have_count(0)
    assert member.http.get(members).status_code == 404


@pytest.mark.slow
def test_up_signs_in_another_owner_once_admin_is_deactivated(own_server):
    own_server.myelin("admin", "user", "add", "keeper", "--role", "owner")
    Person(own_server, "team", "keeper").post("/users/admin/deactivate")
    own_server.stop()
    own_server.start()
    assert "myelin admin token keeper" in own_server.output
    page = httpx.Client(follow_redirects=True).get(f"{own_server.sign_in_link}?next=/team/settings")
    assert "You are keeper, an owner" in page.text
