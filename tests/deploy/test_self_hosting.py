import subprocess
import sys

from tests.support.server import ROOT


def test_one_command_loads_the_code_and_the_known_gaps_and_can_be_repeated(admin, work):
    gaps = (ROOT / "docs/known-gaps.md").read_text()
    signed_in = {"MYELIN_EDGE": admin.server.url, "MYELIN_TOKEN": admin.token}

    def load(text):
        tip = work.commit({"docs/known-gaps.md": text})
        subprocess.run(
            [sys.executable, ROOT / ".myelin/self_host.py"],
            cwd=work.path,
            env=admin.server.environment | work.environment | signed_in,
            check=True,
        )
        assert work.remote_refs(admin.remote("myelin")) == {"refs/heads/main": tip}
        return {issue["title"]: issue for issue in admin.every("/projects/MYE/issues")}

    filed = load(gaps)
    assert len(filed) == gaps.count("\n- ")
    assert filed["Fork a repository"]["labels"] == ["Pull requests"]
    assert filed["Fork a repository"]["author"] == "admin"
    more = load(f"{gaps}- **Fly.** It [walks](known-gaps.md#git).\n")
    assert more.keys() - filed.keys() == {"Fly"}
    body = admin.get(f"/issues/{more['Fly']['key']}")["body"]
    assert body.endswith("/repos/myelin/-/files/main/docs/known-gaps.md#doc-git).")
