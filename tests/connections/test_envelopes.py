import pytest

from domain.connections.envelopes import Envelope
from domain.connections.model import Endpoint
from domain.connections.payloads import Payload
from domain.errors import Invalid

REFUNDS = Envelope("refunds", "billing", "POST /charges/*/refund", 2, 5, "refund.amount", 50)


def passes(path="/charges/7/refund", body='{"refund": {"amount": 50}}', used=(0, 0), method="POST"):
    payload = Payload(method, path, body).check()
    return REFUNDS.is_for("Billing", payload) and REFUNDS.objection(payload, *used) is None


def test_only_what_is_plainly_inside_passes():
    assert passes(used=(1, 4))
    assert not any(passes(used=used) for used in ((2, 0), (0, 5)))
    assert not passes(method="PUT")
    for path in (
        "/charges/7/8/refund",
        "/charges/7%2F8/refund",
        "/charges/7?x=/refund",
        "/charges",
        "/charges//refund",
        "/charges/%20/refund",
        "/charges/7%00/refund",
        "/charges/7%23/refund",
        "/charges%2F7%2Frefund",
        "/charges/7/%2572efund",
    ):
        assert not passes(path), path
    for refund in (
        *('{"amount": 50.01}', '{"amount": -1}', '{"amount": "5"}', '{"amount": true}', "{}", "5"),
        *('{"amount": 1e999}', '{"amount": 1, "Amount": 900}', '{"amount": 1, "amount[]": 900}'),
        *('{"amount": 1, "amount]": 900}', '{"amount": 1, "[amount]": 900}', '{"amount": 900e-2}'),
        '{"amount": 50.00000000000000000001}',
    ):
        assert not passes(body=f'{{"refund": {refund}}}'), refund
    for more in ('"": {"refund": {"amount": 900}}', '"_method": "DELETE"'):
        assert not passes(body=f'{{"refund": {{"amount": 1}}, {more}}}'), more
    assert passes(
        "/charges/a%40b/refund", '{"refund": {"amount": 49.90, "amount_note": 1}, "method": "card"}'
    )
    with pytest.raises(Invalid, match="repeated"):
        passes(body='{"refund": {"amount": 900, "amount": 1}}')


def test_every_recipient_must_fit():
    reminders = Envelope("reminders", "post", "SEND *@example.test", 1, 1)
    assert reminders.is_for("post", Payload(to="a@example.test, B@Example.test"))
    assert not reminders.is_for("post", Payload(to="a@example.test, b@example.test.elsewhere"))


def test_a_form_says_what_its_json_said():
    body = '{"a": 12.50, "b": [1.000000000000000001, true], "": {"a": 9}}'
    sent, _ = Payload("POST", "/", body).encoded(Endpoint("https://example.test", encoding="form"))
    assert sent == b"a=12.50&b%5B0%5D=1.000000000000000001&b%5B1%5D=true&%5Ba%5D=9"
    with pytest.raises(Invalid, match="half of a character"):
        Payload("POST", "/", '{"a": "\\ud800"}').check()


@pytest.mark.parametrize(
    ("to", "subject"),
    [
        ("elsewhere.test!a@example.test", "Hi"),
        ("=?utf-8?q?b?=@example.test", "Hi"),
        ("a@example.test", "=?utf-8?q?Other?="),
    ],
)
def test_a_mail_that_would_be_read_as_another_is_refused(to, subject):
    with pytest.raises(Invalid):
        Payload(to=to, subject=subject).check()
