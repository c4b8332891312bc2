"""VADER's scores, which take most of a large report's time: kept on disk, and made on all cores."""

import sqlite3
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path

import vaderSentiment

from analysis.text import vader
from harness.fits import cache_folder
from harness.parallel import workers

FILE = "vader.sqlite"
# About three seconds of scoring. Less is done here, since each worker first imports pandas.
WORTH_WORKERS_CHARACTERS = 4_000_000
_BATCH = 500
_MOST_WORKERS = 8
# SQLite quotes a damaged file in its message, which may then be no valid text.
_FAILURES = (OSError, sqlite3.Error, UnicodeDecodeError)
_NOT_DAMAGE = ("SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR")

Scores = dict[bytes, float]
"""By the hash of the scorer and the text."""


def _scorer() -> bytes:
    """A hash of all but the text that a score depends on: our code, VADER, its lexicon, Python."""
    package = Path(vaderSentiment.__file__).parent
    files = [Path(vader.__file__), *sorted(package.glob("*.py")), *sorted(package.glob("*.txt"))]
    return blake2b(b"\0".join([sys.version.encode(), *map(Path.read_bytes, files)])).digest()


# Taken on import, because an upgrade can change the files under a notebook that stays open.
_SCORER = _scorer()


def vader_scores(texts: Sequence[str]) -> list[float]:
    """`vader_score` of each text. Only those that the user's cache lacks are scored."""
    keys = list(map(_key, texts))
    by_key = dict(zip(keys, texts, strict=True))
    scores = _kept(list(by_key))

    def batches() -> list[list[str]]:
        missing = [text for key, text in by_key.items() if key not in scores]
        return [missing[start : start + _BATCH] for start in range(0, len(missing), _BATCH)]

    # What no worker scored, for whatever reason, is scored here.
    for score in (_score_on_workers, _score_here):
        for new in score(batches()):
            _keep(new)
            scores |= new
    return [scores[key] for key in keys]


def _key(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16, key=_SCORER).digest()


def _score(texts: list[str]) -> Scores:
    return {_key(text): vader.vader_score(text) for text in texts}


def _score_here(batches: list[list[str]]) -> Iterable[Scores]:
    return map(_score, batches)


def _score_on_workers(batches: list[list[str]]) -> Iterator[Scores]:
    if sum(len(text) for batch in batches for text in batch) < WORTH_WORKERS_CHARACTERS:
        return
    from joblib import Parallel, cpu_count, delayed

    with suppress(OSError, BrokenExecutor), workers(jobs=min(cpu_count(), _MOST_WORKERS)):
        yield from Parallel(return_as="generator_unordered")(map(delayed(_score), batches))


def _sealed(key: bytes, score: float) -> str:
    """A score with its checksum. SQLite does not notice a damaged value."""
    return f"{score!r} {blake2b(repr(score).encode(), digest_size=8, key=key).hexdigest()}"


def _kept(keys: list[bytes]) -> Scores:
    scores = {}
    with suppress(*_FAILURES), _database() as database:
        database.execute("BEGIN")  # Or each look-up would lock the file anew.
        for key in keys:
            for (row,) in database.execute("SELECT score FROM scores WHERE key = ?", [key]):
                with suppress(ValueError):
                    score = float(str(row).partition(" ")[0])
                    if row == _sealed(key, score):
                        scores[key] = score
    return scores


def _keep(scores: Scores) -> None:
    """A full, busy or read-only disk costs time, and never a score."""
    rows = [(key, _sealed(key, score)) for key, score in scores.items()]
    with suppress(*_FAILURES), _database() as database:
        database.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?)", rows)


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    """A file that proves damaged is deleted, so that the next starts anew."""
    path = cache_folder() / FILE
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=1)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS scores (key PRIMARY KEY, score)")
            yield database
    except (sqlite3.Error, UnicodeDecodeError) as error:
        if not getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE):
            path.unlink(missing_ok=True)
        raise
