"""The messages of a trial so far."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Message(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


class Break(NamedTuple):
    """A place where the text that some calls share comes to an end."""

    part: int
    """0 for the system text, and then the number of the message."""
    end: int
    is_marked: bool
    """Whether this call reads the text so far from the cache, or writes it there."""


@dataclass(frozen=True, slots=True)
class Conversation:
    """What one call sends. The first and last messages are the user's."""

    messages: tuple[Message, ...]
    prefix_length: int = 0
    """The characters at the start of the first message that other respondents share."""
    system: str = ""
    breaks: tuple[Break, ...] = ()

    @property
    def text(self) -> str:
        """All of it, for counting."""
        return self.system + "".join(message.text for message in self.messages)
