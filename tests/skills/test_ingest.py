import json
import random
import string
from base64 import b64encode

import pytest

from deploy.embedded.services import free_port
from domain.skills.scrubbing import scrub
from domain.skills.staging import find_worth_reviewing
from domain.skills.transcripts import read_turns
from tests.support.server import eventually
from tests.support.transcripts import ran, said

_chance = random.Random(11)


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(_chance.choices(letters, k=length))


def planted():
    """Each is a command with {} where its secret goes, and the secret. None is a real one."""
    upper, hexadecimal = string.ascii_uppercase + "234567", "0123456789abcdef"
    tokens = [
        *(f"myl_{noise(56, hexadecimal)}", f"AKIA{noise(16, upper)}", f"ghp_{noise(36)}"),
        *(f"github_pat_{noise(82)}", f"glpat-{noise(20)}", f"xoxb-123456789012-{noise(24)}"),
        *(f"sk_live_{noise(24)}", f"sk-ant-api03-{noise(90)}", f"sk-proj-{noise(48)}"),
        *(f"AIza{noise(35)}", f"npm_{noise(36)}", f"hf_{noise(34, string.ascii_letters)}"),
        *(f"SG.{noise(22)}.{noise(43)}", f"eyJ{noise(17)}.eyJ{noise(30)}.{noise(43)}"),
        *(noise(64, hexadecimal), b64encode(_chance.randbytes(30)).decode(), noise(32)),
        noise(32, upper),
    ]
    in_context = {
        "export DB_PASSWORD={}": "hunter2hunter",
        'echo \'{{"apiKey": "{}"}}\'': "plain words here",
        "psql postgres://app:{}@db.internal/app": "s3cr@t!",
        "curl -H 'Authorization: Bearer {}' api": "opaquevalue",
        "curl -u deploy:{} api": "letmein99",
        "mysql -u root -p{} shop": "rootbeer",
        "deploy --access-token {}": "shortone",
        "curl 'https://example.test/?token={}&page=2'": "abcdef",
        "echo '-----BEGIN EC PRIVATE KEY-----\n{}\n-----END EC PRIVATE KEY-----'": "b3BlbnNzaC1r",
    }
    return [*(("use {}", token) for token in tokens), *in_context.items()]


def findings_in(*lines):
    return find_worth_reviewing(read_turns("\n".join(lines).encode().splitlines()))


@pytest.mark.parametrize(
    "text",
    [
        "pytest tests/integration/test_payment_gateway_timeouts.py::test_retry_after_429 -x",
        "vim src/main/java/com/example/billing/InvoiceReconciliationService.java",
        "kubectl --context prod-eu-west-1 rollout restart deployment/checkout-api-v2",
        "cat /home/ada/.config/myelin/config.toml ~/projects/2027-01-02_release-notes-draft.md",
        "docker run -p 8080:80 -u 1000 --env-file .env registry.example.test/team/app:1.24.3",
        'export TOKEN=$GITHUB_TOKEN KEY_FILE=/etc/ssl/private/site.key PASSWORD="$(pass show db)"',
        "git checkout 3f2a9c1 -- migrations/20270102153000_add_user_sessions_table.sql",
        "open 550e8400-e29b-41d4-a716-446655440000 and MYELIN_DATABASE_MAX_CONNECTIONS=20",
        "The token is expired, so rotate the signing key: run make keys, with basic settings",
    ],
)
def test_paths_and_commands_stay_readable(text):
    assert scrub(text) == text


def test_each_rule_fires_and_only_the_person_can_correct():
    noise_lines = ["not json", '{"type": "summary"}', "[1]", '{"type":"user","message":7}', ""]
    found = findings_in(
        *noise_lines,
        said("Cut a release"),
        *(ran(command) for command in ("ls", "make test", "git tag v2", "git push --tags")),
        ran("cat notes", "No, that's wrong! Use production instead."),
        said("No, use production instead", isMeta=True),
        said("No, stop", isSidechain=True),
        said("<system-reminder>Don't do this in production</system-reminder>"),
        said("Run the tests"),
        ran("cd api && pytest -x", "ModuleNotFoundError: yaml", failed=True),
        ran("requirements.txt", tool="Edit"),
        ran("pytest -x"),
        said("No, pin the version instead"),
        said([{"type": "text", "text": "Now rotate the signing keys"}]),
        said("Thanks"),
    )
    assert [(each.rule, each.title) for each in found] == [
        ("sequence", "Cut a release"),
        ("error-and-fix", "Fix cd api && pytest -x"),
        ("correction", "No, pin the version instead"),
        ("high-stakes", "Now rotate the signing keys"),
    ]
    assert found[0].excerpt == "Asked: Cut a release\n$ make test\n$ git tag v2\n$ git push --tags"
    assert "ModuleNotFoundError: yaml\nEdited requirements.txt" in found[1].excerpt


def test_no_secret_reaches_a_store_or_file_and_an_outage_loses_nothing(admin, machine, tmp_path):
    secrets, lines = planted(), []
    for number, (command, secret) in enumerate(secrets):
        lines += [said(f"Task {number // 10}")] * (number % 10 == 0) + [ran(command.format(secret))]
    # The excerpt's edge falls ten characters into this one.
    across = f"ghp_{noise(36)}"
    lines += [ran(f"./scripts/deploy.sh {'x ' * 84}{across}")]
    transcript = tmp_path / "session.jsonl"
    transcript.write_text("\n".join(lines))
    hook = json.dumps({"session_id": "one", "transcript_path": str(transcript)})

    def held():
        return "".join(path.read_text() for path in (tmp_path / "laptop").rglob("[!.]*.*"))

    # Nobody is signed in yet, and no Edge answers.
    down = {"MYELIN_EDGE": f"http://127.0.0.1:{free_port()}"}
    assert admin.server.myelin("skill", "ingest", stdin=hook, **machine(), **down).returncode == 0
    eventually(lambda: "deploy.sh" in held())
    spooled, content = held(), transcript.read_text()
    transcript.unlink()
    assert "Staged 3" in admin.myelin("skill", "sync", **machine()).stdout

    transcript.write_text(content)
    admin.myelin("skill", "ingest", stdin=hook, **machine())
    eventually(lambda: not list((tmp_path / "laptop").rglob("*.json")))
    assert len(admin.get("/skill-reviews")["items"]) == 3

    everything = "\n".join(command.format(secret) for command, secret in secrets)
    verb = ("observe", "--title", f"Use {across}", "--summary", everything, "--high-stakes")
    admin.myelin(*verb, **machine())
    admin.post("/skills/use-redacted/feedback", kind="correction", note=everything)
    stored = spooled + held() + json.dumps(admin.every("/privacy/export"))
    assert stored.count("psql postgres://app:[redacted]@db.internal/app") >= 4
    assert [s for s in (across[:10], *(secret[-8:] for _, secret in secrets)) if s in stored] == []
