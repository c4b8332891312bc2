"""A server that counts too few tokens has cut the prompt, unless it had its start in a cache."""

import json

import pytest

import harness
from harness.store.cut_prompts import is_too_few
from tests.server import Say
from tests.studies import GPT, small_study, write

pytestmark = pytest.mark.usefixtures("no_results")

PROSE = "Prices rose again in the spring. "
TABLE = "2021-04 | 3.25 | 12.50\n" * 400


def prose(characters):
    return (PROSE * characters)[:characters]


@pytest.mark.parametrize(
    ("count", "text", "is_cut"),
    [
        (3500, prose(60_000), True),
        (4096, prose(60_000), True),
        (130, prose(19_700), True),
        (3500, "物価" * 30_000, True),
        (12_000, prose(60_000), False),
        (2048, prose(2048 * 5), False),
        (10, prose(1000), False),
        (300, prose(1000) + "-" * 20_000, False),
        (2050, TABLE, True),
        (2300, TABLE, False),
    ],
    ids=lambda value: len(value) if isinstance(value, str) else None,
)
def test_which_counts_are_too_few(count, text, is_cut):
    assert is_too_few(count, text) == is_cut


def long_study(rest=""):
    write("news/2021-03-01.txt", prose(60_000))
    head = f'models = "{GPT}"\nvintages = "2021-04"\nreps = 1\n{rest}\n'
    return write("s.toml", head + 'question.q.text = "How high?"\ndocuments.path = "news"')


def counting(server, count):
    server.respond = lambda call: Say(json.dumps(call.answer()), tokens=(count(call), 90))


def run(**options):
    return harness.run_study("s.toml", report=False, concurrency=1, **options)


@pytest.mark.parametrize("top", ["", 'system = ["persona"]'])
@pytest.mark.parametrize("count", [3500, 4096])
def test_an_answer_to_a_cut_prompt_is_invalid(server, count, top):
    counting(server, lambda call: count)
    long_study(top)
    done = run()
    assert len(done.answers) == 0
    assert "saw only part of the prompt" in done.problems[0]


def test_a_cut_is_seen_in_a_persona_that_is_written_without_spaces(server):
    counting(server, lambda call: 3500)
    small_study('personas = ["p"]', f'persona.p.text = "{"物価" * 30_000}"', reps=1)
    assert len(run().answers) == 0


def test_a_table_of_digits_shows_a_smaller_cut(server):
    counting(server, lambda call: 2050)
    small_study("[data]", "months = 360", reps=1, vintages=["2021-10"])
    assert len(run().answers) == 0


def test_a_low_count_after_a_call_that_was_read_whole_is_a_cache_also_in_a_replay(server):
    counting(server, lambda call: 13_000 if call.serial == 1 else 150)
    long_study()
    assert (len(run().answers), server.count) == (3, 3)
    copy = harness.run_study(replay="runs/s", personas="young", out="copy", report=False)
    assert len(copy.answers) == len(harness.open_run("copy").answers) == 1


def test_a_whole_call_excuses_no_count_for_a_prompt_that_starts_otherwise(server):
    counting(server, lambda call: 13_000 if call.serial == 1 else 3500)
    long_study('system = ["persona"]')
    assert run().answers["persona"].tolist() == ["experienced"]


def test_a_conversation_is_cut_when_its_turns_together_pass_the_context(server):
    counting(server, lambda call: 13_000 if len(call.messages) == 1 else 3500)
    turns = (
        f'{{ name = "a", ask = ["q"] }}, {{ name = "b", ask = ["q"], text = "{prose(50_000)}" }}'
    )
    long_study(f"personas = []\nturn = [{turns}]")
    assert run().responses["turn"].tolist() == ["a"]
