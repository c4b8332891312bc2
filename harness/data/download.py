"""One download, with retries and a progress bar. Nothing touches the disk here."""

import time
from urllib.parse import urlsplit

import httpx2
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from harness._util.output import tell
from harness.data.grid import is_web_page

_HEADERS = {"User-Agent": "persona-harness (research data download)"}
_TIMEOUT_SECONDS = 15
_STALL_MEMORY_SECONDS = 60
_ATTEMPTS = 4
_FIRST_WAIT_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 30
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
_PASSING_ERRORS = (httpx2.ReadError, httpx2.RemoteProtocolError)

# When each host last stalled. One command may want a dozen of its files, and waits only once.
_stalled: dict[str, float] = {}


class DownloadError(Exception):
    """The message is the reason. `answered` is false where the server was not reached at all."""

    def __init__(
        self, reason: str, *, answered: bool = True, passing: bool = False, retry_after: str = ""
    ) -> None:
        super().__init__(reason)
        self.answered, self.passing, self.retry_after = answered, passing, retry_after


def download(url: str, limit: int, *, page: bool = False) -> bytes:
    """The file at `url`, which may have at most `limit` bytes, and be HTML only if it is a `page`.

    A busy server or a dropped connection is tried again, after 1, 2 and 4 seconds. A server that
    falls silent is not, since publishers do that to programs that they do not know.
    """
    host = urlsplit(url).netloc
    if host in _stalled and time.monotonic() - _stalled[host] < _STALL_MEMORY_SECONDS:
        raise DownloadError("the server stalled less than a minute ago", answered=False)
    retrying = Retrying(
        retry=retry_if_exception(lambda error: isinstance(error, DownloadError) and error.passing),
        stop=stop_after_attempt(_ATTEMPTS),
        wait=_seconds_to_wait,
        reraise=True,
    )
    content = retrying(_attempt, url, limit)
    if is_web_page(content) and not page:
        raise DownloadError("an HTML page, not a data file")
    return content


def _seconds_to_wait(state: RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "retry_after", "")
    usual = _FIRST_WAIT_SECONDS * 2.0 ** (state.attempt_number - 1)
    return min(int(asked), _LONGEST_WAIT_SECONDS) if asked.isdecimal() else usual


def _attempt(url: str, limit: int) -> bytes:
    try:
        with httpx2.stream(
            "GET", url, headers=_HEADERS, follow_redirects=True, timeout=_TIMEOUT_SECONDS
        ) as response:
            if response.status_code != httpx2.codes.OK:
                raise DownloadError(
                    f"HTTP {response.status_code}",
                    passing=response.status_code in _PASSING_STATUSES,
                    retry_after=response.headers.get("retry-after", ""),
                )
            tell(f"Downloading {url}")
            return _body(response, limit)
    except httpx2.TimeoutException:
        _stalled[urlsplit(url).netloc] = time.monotonic()
        reason = f"the server sent nothing for {_TIMEOUT_SECONDS} seconds"
        raise DownloadError(reason, answered=False) from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        reason, passing = str(error) or type(error).__name__, isinstance(error, _PASSING_ERRORS)
        raise DownloadError(reason, answered=False, passing=passing) from None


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
