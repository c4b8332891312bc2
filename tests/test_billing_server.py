"""The benchmark's judge of caching follows the vendors' rules, in cases small enough to follow."""

import json

import anthropic
import openai
import pytest

from benchmarks.billing import Account, BadRequestError, BillingServer, read_request

MARK = {"cache_control": {"type": "ephemeral"}}
HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
BREAK = {"prompt_cache_breakpoint": {"mode": "explicit"}}
EXPLICIT = {"prompt_cache_options": {"mode": "explicit"}}
CLAUDE, GPT = "claude-opus-5-5", "gpt-6.2-sol"


def part(letter, tokens, mark=None):
    return {"type": "text", "text": f" {letter}" * tokens, **(mark or {})}


def user(*parts):
    """The role takes two tokens."""
    return {"role": "user", "content": list(parts)}


def asked(*parts, model=CLAUDE, **fields):
    return {"model": model, "messages": [user(*parts)], **fields}


def charged(*bodies, at=None):
    """The account after calls that take 20 seconds, and by default start a minute apart."""
    account = Account()
    for body, now in zip(bodies, at or range(0, 60 * len(bodies), 60), strict=True):
        account.charge(read_request("/v1/chat/completions", body), now, now + 20)
    return account


def reads(*bodies, at=None):
    return [usage.read for _, usage in charged(*bodies, at=at).calls]


def test_shared_text_that_is_marked_and_sent_in_turn_costs_the_limit():
    account = charged(*(asked(part("d", 998, MARK), part(own, 100)) for own in "xyz"))
    assert account.paid == pytest.approx(1250 + 50 + 50 + 300)
    assert account.limit == pytest.approx(account.paid)


def test_the_limit_ignores_markers_and_blocks_but_the_bill_does_not():
    account = charged(
        asked(part("d", 998), part("x", 100, MARK)),
        asked(part("d", 400), part("d", 598), part("y", 100, MARK)),
    )
    assert (account.paid, account.limit) == pytest.approx((2 * 1375, 1250 + 50 + 200))


def test_the_limit_follows_a_tree_and_caches_no_trunk_below_the_minimum():
    trunk = part("t", 98)
    paths = [[part("a", 900), part("b", 200), part(own, 10)] for own in "xy"]
    paths += [[part("a", 900), part("z", 10)], [part("c", 900)]]
    account = charged(*(asked(trunk, *path) for path in paths))
    assert account.limit == pytest.approx(1000 * 1.35 + 200 * 1.3 + 30 + 1000)


def test_an_entry_is_read_from_the_first_response_and_each_read_renews_it():
    body = asked(part("d", 998, MARK))
    assert reads(*[body] * 5, at=[0, 19, 290, 580, 881]) == [0, 0, 1000, 1000, 0]


def test_an_hour_costs_double_and_lasts():
    body = asked(part("d", 998, HOUR), part("e", 100, MARK))
    assert charged(body, body, at=[0, 3000]).paid == pytest.approx(2000 + 125 + 50 + 125)


@pytest.mark.parametrize(("model", "mark", "least"), [(CLAUDE, MARK, 512), (GPT, BREAK, 1024)])
def test_the_minimum(model, mark, least):
    short, long = (asked(part("d", size - 2, mark), model=model) for size in (least - 1, least))
    assert reads(short, short, long, long) == [0, 0, 0, least]
    assert charged(short).paid == least - 1


@pytest.mark.parametrize(("added", "read"), [(19, 1000), (20, 0)])
def test_claude_looks_back_twenty_blocks(added, read):
    longer = asked(part("d", 998), *[part("x", 1)] * added, **MARK)
    assert reads(asked(part("d", 998), **MARK), longer) == [0, read]


@pytest.mark.parametrize("change", [{"system": "Be brief."}, {"output_config": {"effort": "low"}}])
def test_a_changed_setting_starts_a_new_cache(change):
    account = charged(asked(part("d", 998, MARK)), asked(part("d", 998, MARK), **change))
    assert account.calls[1][1].read == 0
    assert account.limit == account.uncached


@pytest.mark.parametrize(
    "body",
    [
        asked(*[part("d", 9, MARK)] * 5),
        asked(*[part("d", 9, MARK)] * 4, part("e", 9), **MARK),
        asked(part("d", 9, MARK), part("e", 9, HOUR)),
        asked(part("d", 9), part("\n", 1)),
    ],
)
def test_what_claude_refuses(body):
    with pytest.raises(BadRequestError):
        charged(body)


def test_gpt_finds_an_earlier_turn_unmarked_in_implicit_mode_only():
    def turns(old_mark, **fields):
        answer = {"role": "assistant", "content": "Two."}
        later = [user(part("d", 1998, old_mark)), answer, user(part("x", 9, BREAK))]
        first = asked(part("d", 1998, BREAK), model=GPT, **fields)
        return reads(first, first | {"messages": later}, at=[0, 1700])[1]

    assert [turns(None), turns(None, **EXPLICIT), turns(BREAK, **EXPLICIT)] == [2000, 0, 2000]


def test_gpt_writes_by_default_and_keeps_keys_apart():
    body = asked(part("d", 1998), model=GPT)
    assert (charged(body).paid, charged(body | EXPLICIT).paid) == (2500, 2000)
    assert reads(body, body | {"prompt_cache_key": "other"}, body) == [0, 0, 2000]


def test_mistral_needs_a_key_and_reads_whole_blocks():
    bodies = [asked(part("d", 198), part(own, 99), model="mistral-medium") for own in "xy"]
    assert reads(*bodies) == [0, 0]
    assert reads(*(body | {"prompt_cache_key": "k"} for body in bodies)) == [0, 192]


def test_the_sdks_read_its_answers_and_its_usage():
    schema = {"type": "object", "properties": {"why": {"type": "string"}}}
    form = {"format": {"type": "json_schema", "schema": schema}}
    with (
        BillingServer(speed=10_000) as server,
        anthropic.Anthropic(base_url=server.url, api_key="mock") as claude,
        openai.OpenAI(base_url=f"{server.url}/v1", api_key="mock") as gpt,
    ):
        body = asked(part("d", 998, MARK), max_tokens=9, output_config=form)
        first, second = (claude.messages.create(**body) for _ in range(2))
        with pytest.raises(anthropic.BadRequestError):
            claude.messages.create(**asked(*[part("d", 9, MARK)] * 5, max_tokens=9))
        chat = gpt.chat.completions.create(**asked(part("d", 1998), model=GPT))
        response = gpt.responses.create(model=GPT, input=" d" * 1998)
    assert first.usage.cache_creation_input_tokens == second.usage.cache_read_input_tokens == 1000
    assert json.loads(first.content[0].text)["why"] != json.loads(second.content[0].text)["why"]
    assert chat.usage.prompt_tokens_details.cache_write_tokens == 2000
    assert response.usage.input_tokens_details.cached_tokens == 2000
