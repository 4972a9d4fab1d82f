import json
import random
import string
from base64 import b64encode

import pytest

from deploy.embedded.services import free_port
from domain.skills.operations import Observe, Stage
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
        "docker run -u 1000:1000 -v $PWD:/app --secret id=npm img --sort-key name",
        "Fix auth: retry on 401 with max_tokens=4096 and primary_key=True in token.py:12",
        "gh auth login --with-token < token.txt",
        "kubectl logs checkout-api-7d9f8b6c5d-x2k4p",
        "vim src/components/UI/HTTPClientV2/XMLHttpRequest.tsx",
        "auth:\n  method: oidc\ntoken_url: https://example.test/token",
    ],
)
def test_paths_and_commands_stay_readable(text):
    assert scrub(text) == text


HIDING_PLACES = [
    *("password: correct horse §", "db:\n  password: |\n    one\n    §", "password:\n  §"),
    *("DB_PASSWORD        = §", 'PASSWORD="one\n§"', "PASSWORD=a;§", "PASSWORD=a&§", 'PIN="§'),
    *('curl -d "{\\"password\\":\\"a §\\"}"', "<password>§</password>", '"tokens": ["a", "§"]'),
    *('<add key="ApiKey" value="§"/>', "- name: DB_PASSWORD\n  value: §", "PASSWORD=/§"),
    *("machine example.test login bo password §", "SECRET_KEY_BASE=§", "API_KEY_2=§", "KEY=§"),
    *('dbPass = "§"', 'stripeKey: "§"', 'password: str = "§"', 'os.environ["API_KEY"] = "§"'),
    *('password = b"§"', 'password = """§"""', "define('DB_PASSWORD', '§');", "ENV DB_PASSWORD §"),
    *("aws configure set aws_secret_access_key §", "gh secret set DEPLOY --body §"),
    *("echo § | docker login --password-stdin", "postgres://bo:a/§@db/app", "https://§@git.test"),
    *("bo:§@tcp(db:3306)/app", "sqlplus bo/§@db", "Uid=bo;Pwd={a;§};", "sqlcmd -U sa -P §"),
    *("mongosh -p §", "keytool -storepass §", "openssl enc -k §", "htpasswd -b users bo §"),
    *("unzip -P § a.zip", "ldapsearch -w §", "curl -ubo:§ api", "https://example.test/?sig=§"),
    *('Authorization: Token token="§"', "vault login §", "the password for prod is §"),
    *("Passwort: §", "пароль: §", "密码\uff1a§", "**Password:** §", "\x1b[1mpassword\x1b[0m: §"),
    *("deploy --password \\\n  §", "mysql \\\n -p§", "db.test:5432:app:bo:§", 'Cookie: a="§"'),
    "bo:$2b$12$§.abcdefghijklmnop",
]


def test_a_short_password_is_found_by_where_it_stands():
    scrubbed = [scrub(place.replace("§", "Tr0ub4dor")) for place in HIDING_PLACES]
    assert [text for text in scrubbed if "Tr0ub4dor" in text] == []
    assert (
        scrub("db:\n  password: |\n    one\n  host: x") == "db:\n  password: [redacted]\n  host: x"
    )


def test_sources_are_scrubbed_and_stay_apart():
    one, other = (Observe("Title", "Steps", source=f"run token={n}").source for n in ("xx", "yy"))
    assert (one != other, "xx" in one, Stage(one, []).source) == (True, False, one)


def test_a_session_as_claude_code_really_writes_it():
    def typed_meanwhile(prompt, kind):
        queued = {"type": "queued_command", "prompt": prompt, "origin": {"kind": kind}}
        return json.dumps({"type": "attachment", "attachment": queued})

    traceback = "Traceback:\n" + '  File "app.py", line 3\n' * 60 + "KeyError: PORT"
    found = findings_in(
        said("<command-name>/release</command-name>\n<command-args>v2</command-args>"),
        *(ran(step) for step in ("echo 2 > VERSION", "git status && git tag v2", "git push")),
        said("Run the tests"),
        ran("make clean", "The user doesn't want to proceed with this tool use.", failed=True),
        ran("grep PORT .env", "", failed=True),
        ran("uv run pytest", traceback, failed=True),
        ran(".env", tool="Edit"),
        *(ran(step) for step in ("grep PORT .env", "make clean", "uv run pytest")),
        typed_meanwhile("No, another agent says stop", "peer"),
        said("No, a task says stop", origin={"kind": "task-notification"}),
        said('<teammate-message teammate_id="a">No, stop</teammate-message>'),
        said("<command-name>/model</command-name>"),
        typed_meanwhile("No, leave .env alone", "human"),
    )
    assert [(each.rule, each.title) for each in found] == [
        ("sequence", "/release v2"),
        ("error-and-fix", "Fix uv run pytest"),
        ("correction", "No, leave .env alone"),
    ]
    assert "KeyError: PORT\nEdited .env" in found[1].excerpt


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
