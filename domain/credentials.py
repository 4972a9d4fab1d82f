"""Credentials that can be recognised by their form alone, with next to no false alarms."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_WORD = "[A-Za-z0-9]"
_URL_SAFE = "[A-Za-z0-9_-]"

# Kind, literal start, and the rest. A pattern that starts with a literal is searched quickly.
_FORMS = (
    ("a Myelin token", "myl_", r"[0-9a-f]{56}\b"),
    ("an AWS access key", "AKIA", r"[A-Z0-9]{16}\b(?<!EXAMPLE)"),
    ("an AWS access key", "ASIA", r"[A-Z2-7]{16}\b(?<!EXAMPLE)"),
    ("a GitHub token", "gh", rf"[pousr]_{_WORD}{{36,255}}\b"),
    ("a GitHub token", "github_pat_", r"\w{82}\b"),
    ("a GitLab token", "glpat-", rf"{_URL_SAFE}{{20,255}}"),
    ("a Slack token", "xox", rf"[abprs]-[0-9]{{8,14}}-{_URL_SAFE}{{20,255}}"),
    ("a Slack webhook", "hooks.slack.com/services/T", rf"\w{{8,12}}/B\w{{8,12}}/{_WORD}{{24}}"),
    ("a Stripe key", "sk_live_", rf"{_WORD}{{24,255}}"),
    ("a Stripe key", "rk_live_", rf"{_WORD}{{24,255}}"),
    ("an Anthropic key", "sk-ant-", rf"[a-z]{{3,5}}[0-9]{{2}}-{_URL_SAFE}{{80,255}}"),
    ("an OpenAI key", "sk-", rf"(?:proj|svcacct|admin)-{_URL_SAFE}{{40,255}}"),
    ("an OpenAI key", "sk-", rf"{_WORD}{{20}}T3BlbkFJ{_WORD}{{20}}"),
    ("a Google API key", "AIza", rf"{_URL_SAFE}{{35}}(?!{_URL_SAFE})"),
    ("a Google OAuth secret", "GOCSPX-", rf"{_URL_SAFE}{{28}}"),
    ("an npm token", "npm_", rf"{_WORD}{{36}}\b"),
    ("a PyPI token", "pypi-AgEI", rf"{_URL_SAFE}{{50,255}}"),
    ("a Hugging Face token", "hf_", r"[A-Za-z]{34}\b"),
    ("a SendGrid key", "SG.", rf"{_URL_SAFE}{{22}}\.{_URL_SAFE}{{43}}"),
    ("a DigitalOcean token", "dop_v1_", r"[0-9a-f]{64}"),
    ("an age secret key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
)

_PATTERNS = [
    # The look-behind keeps a match from starting inside a longer word.
    *(
        (kind, re.compile(rf"{re.escape(start)}(?<!{_WORD}.{{{len(start)}}}){rest}"))
        for kind, start, rest in _FORMS
    ),
    # Alone on its line or with the key after an escaped newline; not where code merely names it.
    (
        "a private key",
        re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=\r?$|\\n\w{16})", re.M),
    ),
]
# What documentation writes in place of a real one: ghp_xxxxxxxx…
_PLACEHOLDER = re.compile(r"([A-Za-z0-9])\1{15}")


class Credential(NamedTuple):
    kind: str
    text: str


def find_credentials(text: str) -> Iterator[Credential]:
    for kind, pattern in _PATTERNS:
        for found in pattern.finditer(text):
            if not _PLACEHOLDER.search(found[0]):
                yield Credential(kind, found[0])


def without_credentials(text: str, stand_in: str) -> str:
    for _, pattern in _PATTERNS:
        text = pattern.sub(lambda one: one[0] if _PLACEHOLDER.search(one[0]) else stand_in, text)
    return text
