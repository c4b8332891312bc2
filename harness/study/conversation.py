"""The messages of a trial so far."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Message(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Conversation:
    """What one call sends. The first and last messages are the user's."""

    messages: tuple[Message, ...]
    prefix_length: int = 0
    """The characters at the start of the first message that other respondents share."""
    system: str = ""

    @property
    def text(self) -> str:
        """All of it, for counting."""
        return self.system + "".join(message.text for message in self.messages)
