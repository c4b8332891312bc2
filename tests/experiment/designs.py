"""A made-up survey and a made-up price index, and a study of them that tests can edit."""

import math

import harness
from tests.studies import GPT, write

ARMS = {"control": "The sky is blue.", "treated": "Prices are soaring."}


def people(count=40, digits=0, weight=1):
    rows = [f"{i:0{digits}d},{weight + i % 2},{20 + i},{i % 3}" for i in range(1, count + 1)]
    return write("people.csv", "\n".join(["id,w,age,educ", *rows]))


def prices(months=88, revised=0.0):
    """Two indexes from 2015-01. `revised` is added to the level of June 2020."""
    rows = []
    for i in range(months):
        slow, fast = (100 * rate**i + 0.05 * math.sin(i * i) for rate in (1.002, 1.008))
        change = revised if i == 65 else 0
        rows.append(f"{2015 + i // 12}-{i % 12 + 1:02d},{slow + change:.3f},{fast + change:.3f}")
    return write("prices.csv", "\n".join(["month,slow,fast", *rows]))


def survey(top="", population="", question="", arms=ARMS, turns=True, name="s"):
    """Writes a study of people.csv, with a prior and a posterior if `turns`."""
    lines = [f'models = "{GPT}"', 'vintages = "2021-10"', "reps = 1", top]
    lines += ["[population]", 'file = "people.csv"', 'id = "id"', 'weight = "w"']
    lines += ['text = "You are {{ age }}."', population]
    news = "" if turns else "{{ values.news }} "
    lines += ["[question.q]", f'text = "{news}How high?"', question]
    if turns:
        lines += ["[[turn]]", 'name = "prior"', 'ask = ["q"]']
        lines += ["[[turn]]", 'name = "posterior"', 'text = "{{ values.news }}"', 'ask = ["q"]']
    lines += [f'[variants.{arm}]\nvalues.news = "{text}"' for arm, text in arms.items()]
    return write(f"{name}.toml", "\n".join(lines))


def forecasts(vintages='"2021-01..2021-06"', column="slow", question="", persona="Old."):
    """Writes a study of prices.csv, with one persona."""
    lines = [f'models = "{GPT}"', f"vintages = {vintages}", "reps = 1", 'personas = ["p"]']
    lines += [f'persona.p.text = "{persona}"', "[data]", 'source = "own"', "adjusted = true"]
    lines += [f'own.cpi = {{ path = "prices.csv", column = "{column}" }}']
    lines += ["[question.q]", 'series = "cpi"', "horizons = [0, 1]", question]
    return write("s.toml", "\n".join(lines))


def run(study="s.toml", **options):
    return harness.run_study(study, report=False, **options)
