"""One download, with a progress bar. Nothing touches the disk here."""

import httpx2
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress

from harness._util.output import tell

_TIMEOUT_SECONDS = 30


class DownloadError(Exception):
    """The message is the reason. `answered` is false where the server was not reached at all."""

    def __init__(self, reason: str, *, answered: bool = True) -> None:
        super().__init__(reason)
        self.answered = answered


def download(url: str, limit: int) -> bytes:
    """The file at `url`, which may have at most `limit` bytes."""
    try:
        with httpx2.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as response:
            if response.status_code != httpx2.codes.OK:
                raise DownloadError(f"HTTP {response.status_code}")
            tell(f"Downloading {url}")
            return _body(response, limit)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise DownloadError(str(error) or type(error).__name__, answered=False) from None


def _body(response: httpx2.Response, limit: int) -> bytes:
    declared = int(response.headers.get("content-length", 0))
    console = Console(stderr=True)
    content = bytearray()
    with Progress(
        BarColumn(),
        DownloadColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as progress:
        task = progress.add_task("", total=declared or None)
        for chunk in response.iter_bytes():
            content += chunk
            if max(declared, len(content)) > limit:
                raise DownloadError(f"over the limit of {limit / 1e6:g} MB")
            progress.update(task, completed=response.num_bytes_downloaded)
    return bytes(content)
