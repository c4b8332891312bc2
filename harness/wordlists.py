"""Word lists: `wordlists/NAME.txt` replaces or adds a list, `NAME.extra.txt` adds to one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from analysis.text.indicators import NET_INDICATORS
from analysis.text.matcher import GRAMMAR, OPPOSITES, Matcher, Opposites
from analysis.text.phrases import PhraseError, parse
from analysis.text.tokens import PLAIN_MARKS
from harness._util.errors import InputError, unknown
from harness._util.files import named_files, read_text, sha256, user_path

FOLDER = "wordlists"
EXTRA = ".extra"
MAX_ENTRIES = 20_000
# These lists score the Fed's statements, not answers.
_FOMC = "fomc-"
_BUILT_IN_ORDER = (*chain(*NET_INDICATORS.values()), "1970s", "risk")


@dataclass(frozen=True)
class WordList:
    """The checked lines of one list, and the files that they came from."""

    name: str
    entries: tuple[str, ...]
    files: tuple[Path, ...]

    @property
    def sha256(self) -> str:
        """Of the entries, one to a line. Comments, order, case and line ends do not change it."""
        return sha256("".join(f"{entry}\n" for entry in sorted(self.entries)))


@dataclass(frozen=True)
class WordLists:
    """Lists by name, and the matcher that finds their phrases."""

    lists: dict[str, WordList]
    matcher: Matcher

    @property
    def hashes(self) -> dict[str, str]:
        return {name: wordlist.sha256 for name, wordlist in self.lists.items()}


def load(
    *folders: Path | str,
    names: Iterable[str] | None = None,
    opposites: Iterable[Opposites] = OPPOSITES,
) -> WordLists:
    """The lists in each folder's `wordlists/`, then the built-in ones. Earlier folders win.

    `names` picks some of them; the default is all that score answers. Negation moves a phrase
    from one of two `opposites` to the other.
    """
    files = _files(*map(user_path, folders))
    known = sorted({stem.removesuffix(EXTRA) for stem in files})
    if names is None:
        names = [*_BUILT_IN_ORDER, *(name for name in known if not name.startswith(_FOMC))]
    lists = {}
    for name in dict.fromkeys([*names, *GRAMMAR]):
        if name not in files:
            error = unknown("word list", name, set(known) & set(files))
            raise InputError(f"{files[name + EXTRA]}: {error}") if name in known else error
        paths = tuple(files[stem] for stem in (name, name + EXTRA) if stem in files)
        entries = dict.fromkeys(entry for path in paths for entry in _entries(path))
        if not entries and name not in GRAMMAR:
            raise InputError(f"{paths[0]} has no phrases in it.")
        lists[name] = WordList(name, tuple(entries), paths)
    return WordLists(lists, Matcher({n: found.entries for n, found in lists.items()}, opposites))


def own_texts(*folders: Path) -> dict[str, str]:
    """The checked text of each list in `folders` that is not a built-in file, by file name."""
    built_in = set(named_files(FOLDER, ".txt").values())
    if all(path.resolve() in built_in for path in _files(*folders).values()):
        return {}
    return {
        f"{_name(path)}.txt": read_text(path)
        for wordlist in load(*folders).lists.values()
        for path in wordlist.files
        if path.resolve() not in built_in
    }


def _files(*folders: Path) -> dict[str, Path]:
    """Files by lower-case name, as on a disk that ignores case."""
    files = named_files(FOLDER, ".txt")
    for folder in reversed(folders):
        own = {
            _name(path): path
            for stem, path in named_files(FOLDER, ".txt", folder).items()
            # macOS and editors leave hidden companions beside a file.
            if path.parent == folder / FOLDER and not stem.startswith((".", "~"))
        }
        for path in (folder / FOLDER).glob("*"):
            if _name(path) not in own and _name(path).removesuffix(EXTRA) in _BUILT_IN_ORDER:
                raise InputError(f"{path} is not read. Save it as plain text, ending in .txt.")
        files |= own
    return files


def _name(path: Path) -> str:
    # Windows hides the suffix, so people type it a second time.
    return path.stem.lower().removesuffix(".txt")


def _entries(path: Path) -> Iterator[str]:
    lines = read_text(path).translate(PLAIN_MARKS).splitlines()
    if len(lines) > MAX_ENTRIES:
        raise InputError(f"{path} is over the limit of {MAX_ENTRIES:,} lines.")
    for number, line in enumerate(lines, start=1):
        # A spreadsheet adds quotes and empty cells.
        entry = line.partition("#")[0].strip().strip(',;"“”\t ').lower()
        try:
            if "\t" in entry:
                raise PhraseError(f"{entry!r} has columns; write one phrase on each line")
            if entry := " ".join(entry.split()):
                yield parse(entry).line
        except PhraseError as error:
            raise InputError(f"{path}, line {number}: {error}.") from None
