"""The works that `methods.tex` can cite. Each is an entry of `references.bib`, beside this file."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Claim(NamedTuple):
    """Plain text, with the keys of the works that are cited at its end."""

    text: str
    sources: tuple[str, ...] = ()


def bibliography(keys: Iterable[str]) -> str:
    """The BibTeX entries with these keys."""
    entries = Path(__file__).with_suffix(".bib").read_text("ascii").strip().split("\n\n")
    by_key = {entry[entry.index("{") + 1 : entry.index(",")]: entry for entry in entries}
    return "\n\n".join(by_key[key] for key in sorted(set(keys))) + "\n"
