import pytest

from domain.connections.envelopes import Envelope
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
    ):
        assert not passes(path), path
    for refund in (
        *('{"amount": 50.01}', '{"amount": -1}', '{"amount": "5"}', '{"amount": true}', "{}", "5"),
        *('{"amount": 1e999}', '{"amount": 1, "Amount": 900}', '{"amount": 1, "amount[]": 900}'),
    ):
        assert not passes(body=f'{{"refund": {refund}}}'), refund
    with pytest.raises(Invalid, match="repeated"):
        passes(body='{"refund": {"amount": 900, "amount": 1}}')


def test_every_recipient_must_fit():
    reminders = Envelope("reminders", "post", "SEND *@example.test", 1, 1)
    assert reminders.is_for("post", Payload(to="a@example.test, B@Example.test"))
    assert not reminders.is_for("post", Payload(to="a@example.test, b@example.test.elsewhere"))
