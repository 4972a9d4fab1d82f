import json
from base64 import b64encode
from html import escape
from itertools import product
from urllib.parse import quote, quote_plus

import pytest

from domain.connections.echoes import EchoRedactor


def escaping(spelling, signs):
    return lambda text: text.translate({ord(sign): spelling.format(ord(sign)) for sign in signs})


ESCAPERS = (
    str,
    escape,
    quote,
    lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
    escaping("\\u{:04x}", "\\<>&='"),
    escaping("\\u{:04X}", "\\<>&+'"),
    escaping("&#{:03};", "&'<"),
    escaping("&#x{:X};", "&/="),
    escaping("%{:02X}", "%~/+"),
)


@pytest.mark.parametrize("secret", ["Zq9/ab+cd'ef~gh<ij==", "=a%41&amp;\\u0041 b/"])
def test_a_secret_is_hidden_under_any_two_escapings(secret):
    redactor = EchoRedactor(secret)
    for inner, outer in product(ESCAPERS, repeat=2):
        echo = outer(inner(secret))
        assert redactor.redact(f"%20&lt;\\/ {echo} %2F") == "%20&lt;\\/ *** %2F", echo
        assert len(echo) <= redactor.longest_echo
    raw = secret.encode()
    for form, outer in product((raw.hex(), b64encode(raw).decode(), quote_plus(raw)), ESCAPERS):
        assert redactor.redact(outer(form)) == "***", outer(form)


def test_a_connection_without_a_secret_hides_nothing():
    assert EchoRedactor("").redact("a%20b &nothing; \\u0041") == "a%20b &nothing; \\u0041"
