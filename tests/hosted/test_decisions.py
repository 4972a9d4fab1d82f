from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.hosted import model
from domain.hosted.model import Charge, Limits
from domain.hosted.moves import GiveUp, next_move
from domain.hosted.pricing import Prices, most_input_tokens
from domain.hosted.prompts import compose, fault_in, unfenced, without_credentials
from domain.hosted.transcript import Brief, Call, Mishap, Reply, Returned
from store.settings import SetupError, read_settings

LIMITS = Limits(budget=1000, turns=20, seconds=60)
amounts = st.integers(0, 10**9)


@given(amounts, amounts, st.integers(0, 10**6), st.integers(1, 64_000), amounts, st.data())
def test_no_usage_within_an_allowance_costs_more_than_it_or_the_budget(
    input_price, output_price, most_in, most_out, budget, data
):
    prices = Prices(input_price, output_price)
    if allowed := prices.allow(most_in, most_out, budget):
        used = data.draw(st.integers(0, most_in)), data.draw(st.integers(0, allowed.output_tokens))
        assert prices.charge(*used).amount <= allowed.reserve <= budget
    else:
        assert prices.charge(most_in, min(most_out, 256)).amount > budget


def test_the_bound_on_tokens_counts_bytes_and_what_normalising_adds():
    def bound(task):
        return most_input_tokens(compose("Helper", [Brief(task)], []))

    assert [bound(task) - bound("") for task in ("a", "語", "ﷺ")] == [1, 3, 33]


def test_a_repeated_write_is_a_new_one_only_after_another_write():
    def key_of_last(*tools):
        steps = [Brief("Go")]
        for tool in tools:
            steps += [Reply("", (Call("id", tool, "{}"),)), Returned("{}")]
        return next_move(steps[:-1], LIMITS).key

    assert key_of_last("issues_close", "issues_view", "issues_close") == "call 0"
    assert key_of_last("issues_close", "issues_edit", "issues_close") == "call 2"


def test_a_provider_is_given_up_after_five_failures_in_a_row():
    steps = [Brief("Go"), Mishap(""), Reply(""), *[Mishap("")] * 4]
    assert not isinstance(next_move(steps, LIMITS), GiveUp)
    assert "5 times in a row" in next_move([*steps, Mishap("")], LIMITS).reason


def test_only_work_counts_as_a_runs_time():
    start, hosted = datetime(2027, 1, 1, tzinfo=UTC), None
    for second, event in [
        (0, model.HostedBegun("run", "firing", {}, "ana", "key", LIMITS)),
        (100, model.AttemptClaimed(1)),
        (101, model.BudgetReserved(5, "model")),
        (110, model.CostSettled(Charge(3))),
        (112, model.Parked("gate")),
        (9000, model.Woken()),
        (9100, model.AttemptClaimed(2)),
    ]:
        hosted = model.evolve(hosted, event, SimpleNamespace(at=start + timedelta(seconds=second)))
    assert hosted.seconds_left(start + timedelta(seconds=9108)) == 40


def test_an_answer_is_held_to_its_schema():
    schema = {"type": "object", "properties": {"sum": {"type": "integer"}}, "required": ["sum"]}
    assert '"required":["sum"]' in compose("A", [Brief("Add", output_schema=schema)], []).system
    assert fault_in(unfenced('```json\n{"sum": 3}\n```'), schema) is None
    assert fault_in('{"sum": "3"}', schema).startswith("At $.sum: '3' is not of type 'integer'")
    assert "not JSON" in fault_in("Three", schema)


def test_a_private_key_is_withheld_whole():
    marks = "-----{} RSA PRIVATE KEY-----"
    text = f"before\n{marks.format('BEGIN')}\nMIIEow\n{marks.format('END')}\nafter"
    assert without_credentials({"a": [text]}) == {"a": ["before\n[a private key, withheld]\nafter"]}


@pytest.mark.parametrize(
    ("given_settings", "lacking"),
    [
        ({}, "MYELIN_MODEL$"),
        ({"MODEL": "m"}, "MYELIN_MODEL_KEY"),
        ({"MODEL": "m", "MODEL_URL": "localhost:8080"}, "must start with"),
        ({"MODEL": "m", "MODEL_KEY": "k", "MODEL_INPUT_PRICE": "0"}, "MYELIN_MODEL_OUTPUT_PRICE"),
    ],
)
def test_half_a_provider_is_refused_at_the_start(given_settings, lacking):
    settings = {"DATA": "data", "DATABASE_URL": "url", "MODEL_PROVIDER": "openai"} | given_settings
    with pytest.raises(SetupError, match=lacking):
        read_settings({f"MYELIN_{name}": value for name, value in settings.items()})
