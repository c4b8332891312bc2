"""Finding, reading and writing the product's files."""

import hashlib
import uuid
from collections.abc import Iterable
from pathlib import Path

from harness._util.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the built-in folders inside the package; a checkout has them at its root.
BUILTIN = _PACKAGE / "builtin" if (_PACKAGE / "builtin").is_dir() else _PACKAGE.parent

MAX_TEXT_BYTES = 2_000_000


def user_path(path: str | Path) -> Path:
    """`path` with a leading `~` expanded."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise InputError(f"{path} names no home folder. Your own is written ~/") from None


def named_files(kind: str, suffix: str, *folders: Path) -> dict[str, Path]:
    """The files in each folder's `kind/` by stem. Earlier folders win; the built-ins come last."""
    return {
        path.stem: path
        for folder in reversed((*folders, BUILTIN))
        for path in sorted((folder / kind).glob("*"))
        if path.suffix.lower() == suffix
    }


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """A UTF-8 file's text, without its byte-order mark and with `\\n` line ends."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is over the limit of {max_bytes / 1e6:g} MB.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def write_atomically(path: Path, content: str | bytes | Iterable[str]) -> None:
    """Replace `path` in one step, so that a crash leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            for part in [content] if isinstance(content, str | bytes) else content:
                file.write(part.encode() if isinstance(part, str) else part)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def sha256(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_output_folder(folder: Path, kind: str, marks: Iterable[str], *also: str) -> None:
    """Refuse a folder where writing would replace files that `kind` of work did not write.

    Any one of `marks` shows that the folder is ours. `also` are further names that we write.
    """
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a folder.")
    if not any((folder / mark).exists() for mark in marks):
        for name in ("manifest.json", "report.html", "results", *also):
            if (path := folder / name).exists():
                raise InputError(f"{path} is not {kind}'s, and could be lost. Use another --out.")
