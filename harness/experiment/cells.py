"""The cells of a conversation, with their keys and what each waits for."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from analysis.population.codes import code_text
from harness._util.errors import InputError
from harness._util.files import sha256
from harness.data.names import vintage_month
from harness.store.cut_prompts import token_floor
from harness.store.manifest import Cell
from harness.store.waits import meeting_name
from harness.study.blanks import Blank, Said
from harness.study.definitions import digest
from harness.study.design import Study
from harness.study.factors import Conditions
from harness.study.memory import remembered_turns
from harness.study.personas import Respondent
from harness.study.prompt import Prompt, PromptMaker, Scene

MAX_MEMBERS = 5_000
_NAMES_MEMBERS = re.compile(r"""[.'"]answers\b""")


class Seat(NamedTuple):
    """A respondent in one variant."""

    respondent: Respondent
    variant: str


class Covered(NamedTuple):
    """The vintages that can be remembered, whether or not they were asked yet."""

    listed: set[str]
    """The study's own and the live ones. These remember only each other."""
    every: list[str]
    """Oldest first, with those that only a command named."""


class Sources(NamedTuple):
    """What cells are made from. `panel` gives all who take part in a vintage."""

    scene: Callable[[str], Scene]
    panel: Callable[[str], list[Respondent]]
    maker: Callable[[str], PromptMaker]


class Conversations:
    """Those of some models that share a wording. Their texts are added to `prompts`.

    A key covers the keys of all that its cell waits for. So one conversation may need the earlier
    ones of its respondent, or those of its whole meeting, whether or not a command asks for them.
    """

    def __init__(
        self,
        study: Study,
        models: Mapping[str, object],
        covered: Covered,
        sources: Sources,
        prompts: dict[str, str],
    ) -> None:
        self._study, self._models, self._sources, self._prompts = study, models, sources, prompts
        self._covered = covered
        self._quoted = study.quoted
        self._conditions = Conditions(study.variants)
        self._made: dict[tuple[str, str, str], list[Cell]] = {}
        self._meetings: dict[str, dict[object, list[Seat]]] = {}
        self._present: dict[str, set[str]] = {}

    def of(self, respondent: Respondent, vintage: str, variant: str) -> list[Cell]:
        """One conversation's cells, for each model."""
        seat, place = Seat(respondent, variant), (respondent.id, vintage, variant)
        if not (self._study.memory or self._quoted):
            return self._together([seat], vintage)[0]
        if place not in self._made:
            seats = self._meeting(seat, vintage) if self._quoted else [seat]
            for each, cells in zip(seats, self._together(seats, vintage), strict=True):
                self._made[each.respondent.id, vintage, each.variant] = cells
        return self._made[place]

    def _together(self, seats: list[Seat], vintage: str) -> list[list[Cell]]:
        scene, maker = self._sources.scene(vintage), self._sources.maker
        earlier = [self._remembered(seat, vintage) for seat in seats]
        talks = [
            maker(variant).prompts(scene, respondent, list(map(self._sources.scene, own)))
            for (respondent, variant), own in zip(seats, earlier, strict=True)
        ]
        cells: list[list[Cell]] = [[] for _ in seats]
        for label in self._models:
            heard: dict[str, str] = {}
            for position, turns in enumerate(zip(*talks, strict=True)):
                spoken = []
                for seat, turn, own, before in zip(seats, turns, cells, earlier, strict=True):
                    if position:
                        waits = tuple(
                            map(heard.__getitem__, self._quoted.get(turn.turn, {}).values())
                        )
                    else:
                        waits = tuple(self._memories(label, seat, before))
                    after = own[-1].key if position else None
                    spoken.append(self._key(label, seat, turn, after, waits, seats))
                name = turns[0].turn
                if any(name in sources.values() for sources in self._quoted.values()):
                    heard[name] = _meeting_of(seats, [key for key, *_ in spoken])
                for (respondent, variant), turn, own, (key, after, waits) in zip(
                    seats, turns, cells, spoken, strict=True
                ):
                    prompt, fewest = _fingerprint(turn.text, turn.blank_at)
                    own.append(Cell(
                        label, respondent.id, vintage, variant, self._study.reps, key, prompt,
                        turn.prefix_length, turn.form, fewest, turn=turn.turn, after=after,
                        system_length=turn.system_length, waits=waits, meeting=heard.get(name),
                        blank=sha256(turn.blank) if turn.blank else None, blank_at=turn.blank_at,
                    ))  # fmt: skip
        if self._quoted:
            self._try_quotes(talks)
        return cells

    def _key(
        self,
        label: str,
        seat: Seat,
        turn: Prompt,
        after: str | None,
        waits: tuple[str, ...],
        seats: list[Seat],
    ) -> tuple[str, str | None, tuple[str, ...]]:
        prompt = _fingerprint(turn.text, turn.blank_at)[0]
        self._prompts[prompt] = turn.text
        # Two people with the same text are still two people.
        facts: dict[str, object] = {
            "respondent": seat.respondent.id if seat.respondent.is_sampled else None,
            "system": turn.system_length,
            "after": after,
        }
        if turn.blank:
            self._prompts[blank := sha256(turn.blank)] = turn.blank
            facts |= {"blank": blank, "waits": waits}
            # A persona's name is in no key, unless the others are told it.
            if after and _NAMES_MEMBERS.search(turn.blank) and not seat.respondent.is_sampled:
                facts["members"] = [seat.respondent.id, *sorted(s.respondent.id for s in seats)]
        further = [(name, value) for name, value in facts.items() if value]
        key = digest(self._models[label], turn.form.answer_schema, prompt, *further)
        return key, after, waits

    def _remembered(self, seat: Seat, vintage: str) -> list[str]:
        """The earlier vintages of which a respondent is reminded, oldest first."""
        memory = self._study.memory
        if not (memory and self._study.variants[seat.variant].remembers):
            return []
        listed, every = self._covered
        earlier = every[: bisect_left(every, vintage_month(vintage), key=vintage_month)]
        newest_first = (
            name
            for name in reversed(earlier)
            if (name in listed or vintage not in listed)
            and seat.respondent.id in self._taking_part(name)
        )
        own = list(islice(newest_first, None if memory == "all" else memory))
        if own and (seat.respondent.id, own[0], seat.variant) not in self._made:
            # Oldest first, or a long history would be a deep recursion.
            for name in reversed([*own, *newest_first]):
                self.of(seat.respondent, name, seat.variant)
        return own[::-1]

    def _memories(self, label: str, seat: Seat, earlier: list[str]) -> list[str]:
        keys = []
        for vintage in earlier:
            cells = self._made[seat.respondent.id, vintage, seat.variant]
            own = {cell.turn: cell.key for cell in cells if cell.model == label}
            turns = remembered_turns(self._study, list(own))
            keys += [own[name] for name in dict.fromkeys(turns.values())]
        return keys

    def _taking_part(self, vintage: str) -> set[str]:
        if vintage not in self._present:
            self._present[vintage] = {each.id for each in self._sources.panel(vintage)}
        return self._present[vintage]

    def _meeting(self, seat: Seat, vintage: str) -> list[Seat]:
        if vintage not in self._meetings:
            found = self._meetings[vintage] = defaultdict(list)
            for respondent in self._sources.panel(vintage):
                for variant in self._conditions.of(respondent):
                    found[self._room(Seat(respondent, variant), vintage)].append(
                        Seat(respondent, variant)
                    )
        seats = self._meetings[vintage][self._room(seat, vintage)]
        if not 2 <= len(seats) <= MAX_MEMBERS:
            raise InputError(
                f"A turn quotes `peers`, and the meeting of {seat.respondent.id!r} at vintage "
                f"{vintage} has {len(seats):,} in it. A meeting takes 2 to {MAX_MEMBERS:,} members."
            )
        return seats

    def _room(self, seat: Seat, vintage: str) -> object:
        """Members differ in their drawn levels, and in nothing else of the design."""
        study, (respondent, name) = self._study, seat
        variant, column = study.variants[name], study.population and study.population.meeting
        levels = [v for f, v in variant.levels.items() if study.factor[f].assign == "all"]
        own = respondent.persona.at(vintage_month(vintage)).attribute(column) if column else ""
        return variant.arm or name, *levels, code_text(own), respondent.document

    def _try_quotes(self, talks: list[list[Prompt]]) -> None:
        """A slip in a template must show before the turns that come before it are bought."""
        forms = {turn.turn: turn.form for turn in talks[0]}
        blanks = {turn.blank: turn.turn for talk in talks for turn in talk[1:] if turn.blank}
        for text, name in blanks.items():
            sources = [forms[source] for source in self._quoted[name].values()]
            heard = [[Said.stand_in("other", form)] * (len(talks) - 1) for form in sources]
            blank, where = Blank.model_validate_json(text), f"The text of turn {name!r}"
            blank.model_copy(update={"where": where}).filled("", heard)
            for question in (q for q in blank.peers if self._study.questions[q].unscored):
                where = f"If all the others pick an unscored choice of {question!r}, turn {name!r}"
                blank.model_copy(update={"where": f"{where} fails"}).filled(
                    "", heard, unscored=question
                )


def _meeting_of(seats: list[Seat], keys: list[str]) -> str:
    speakers: dict[str, Seat] = {}
    for seat, key in zip(seats, keys, strict=True):
        if (twin := speakers.setdefault(key, seat)) is not seat:
            names = twin.respondent.id, seat.respondent.id
            raise InputError("Personas {!r} and {!r} make the very same request.".format(*names))
    return meeting_name(keys)


@lru_cache(maxsize=64)
def _fingerprint(text: str, blank_at: tuple[int, int] | None) -> tuple[str, int]:
    """A prompt's hash, and the fewest tokens in the part of it that is always sent."""
    start, end = blank_at or (0, 0)
    return sha256(text), token_floor(text[:start] + text[end:])
