"""The designs on which every tool's bill for input is compared. All their text is made up."""

import random

DOCUMENT = "".join(
    f"Sentence {number} of this made-up filler document says nothing about any economy. "
    for number in range(400)
)[:24_000]
RESPONDENTS, TALKERS, TURNS = 60, 10, 8
CHOICE = "What will prices do over the next 12 months?"
CHOICES = [
    "Go down",
    "Stay the same",
    "Rise by less than 2%",
    "Rise by 2% to 4%",
    "Rise by more than 4%",
]
NUMBER = "What rate of inflation do you expect over the next 12 months, in percent?"
NEWS = [f"This is made-up news item {number}. Now answer again." for number in range(1, TURNS)]
ARMS = NEWS[:3]


def persona(number: int) -> str:
    return f"You are {20 + number} years old, and earn ${20_000 + 1_000 * number} a year."


def shuffled_choices(person: int) -> list[str]:
    return random.Random(person).sample(CHOICES, len(CHOICES))
