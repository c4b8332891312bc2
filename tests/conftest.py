import gc
import os
import shlex
import shutil
import tarfile
from collections import namedtuple
from pathlib import Path

import pytest
from hypothesis import settings
from jinja2 import FileSystemBytecodeCache

from harness.cli.main import invoke
from harness.providers import get_provider, provider_names
from harness.study.templates import SANDBOX
from tests.folders import SHARED, common_folder, made_once
from tests.marks import marks_of
from tests.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# As in the command line, scanning the libraries' objects for cycles is slow, and finds none.
gc.set_threshold(50_000, 20, 100)

NOWHERE = "http://127.0.0.1:9"
THEIR_VARIABLES = ("OPENAI_", "ANTHROPIC_", "AZURE_", "AWS_", "GOOGLE_", "CLOUD_ML_")
NO_SUMMARY = "(no summary of the results)"

Result = namedtuple("Result", "status out err")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for name in marks_of(item):
            item.add_marker(name)


@pytest.fixture(autouse=True, scope="session")
def no_real_services(tmp_path_factory):
    """No test can reach a real provider or publisher, or use the developer's keys or cache."""
    with pytest.MonkeyPatch.context() as patch:
        providers = [get_provider(name) for name in provider_names()]
        keys = [name for provider in providers for name in provider.key_variables]
        for name in list(os.environ):
            if name.startswith((*THEIR_VARIABLES, *keys, "HARNESS_DATA")):
                patch.delenv(name)
        for name in filter(None, (provider.base_url_variable for provider in providers)):
            patch.setenv(name, NOWHERE)
        patch.setenv("OPENAI_BASE_URL", NOWHERE + "/v1")
        # Nor can a cloud's library find the developer's sign-in, or ask a metadata server for one.
        absent = str(tmp_path_factory.mktemp("clouds") / "absent")
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
            patch.setenv(name, absent)
        patch.setenv("GOOGLE_APPLICATION_CREDENTIALS", absent)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("NO_GCE_CHECK", "true")
        patch.setenv("HARNESS_MIRROR", NOWHERE)
        # No certificate is trusted, which also spares each client from reading them all.
        patch.delenv("SSL_CERT_FILE", raising=False)
        patch.setenv("SSL_CERT_DIR", str(tmp_path_factory.mktemp("certificates")))
        patch.setenv("HARNESS_CACHE", str(common_folder(tmp_path_factory) / "cache"))
        yield


@pytest.fixture(autouse=True, scope="session")
def templates_compile_once(tmp_path_factory):
    """Each run still reads its templates, and Jinja compiles again any whose text has changed."""
    SANDBOX.bytecode_cache = FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))


@pytest.fixture(scope="session")
def shared_data(tmp_path_factory):
    """The publishers' files, which the project does not redistribute, in a read-only copy."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the publishers' files in ../shared/data")

    def copy(folder):
        for name in ("data", "pilot"):
            if (SHARED / name).is_dir():
                shutil.copytree(SHARED / name, folder / name, ignore=shutil.ignore_patterns(".*"))

    return made_once(tmp_path_factory, "shared", copy, read_only=True) / "data"


@pytest.fixture(scope="session")
def all_vintages(shared_data, tmp_path_factory):
    """A data folder with every FRED-MD vintage."""

    def unpack(folder):
        (folder / "fred-md").mkdir()
        with tarfile.open(shared_data / "fred-md-all.tar.xz") as archive:
            for member in archive:
                if member.name.endswith(".csv"):
                    target = folder / "fred-md" / Path(member.name).name
                    target.write_bytes(archive.extractfile(member).read())

    return made_once(tmp_path_factory, "archive", unpack)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def home(workspace, monkeypatch):
    """What `~` stands for."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(workspace / "home"))
    return workspace / "home"


@pytest.fixture
def server(workspace, monkeypatch):
    """A loopback server with both SDKs pointed at it, and waits cut short."""
    monkeypatch.setattr("harness.experiment.runner.retry.FIRST_WAIT_SECONDS", 0.002)
    monkeypatch.setattr("harness.experiment.runner.batches.FIRST_POLL_SECONDS", 0.01)
    with Server() as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def cli(workspace, capsys):
    """Runs a command line in this process, and gives its status, stdout and stderr."""

    def run(command):
        capsys.readouterr()
        status = invoke(shlex.split(command))
        out, err = capsys.readouterr()
        # A test that looks for what `no_results` has left out must fail, and not find nothing.
        return Result(status, None if NO_SUMMARY in out else out, err)

    return run


@pytest.fixture
def no_results(request, monkeypatch):
    """For tests of asking and paying: a run writes no results/ and prints no summary.

    Those take most of a small run's time. `Run` still computes any table that is asked for, and a
    test marked `with_results` gets everything.
    """
    if not request.node.get_closest_marker("with_results"):
        monkeypatch.setattr("harness.api.run.Run.write", lambda run, **options: None)
        monkeypatch.setattr("harness.report.terminal.results_text", lambda run, **_: NO_SUMMARY)


@pytest.fixture
def no_figures(monkeypatch):
    """For tests that write a report and never look at its figures, which are slow to draw."""
    monkeypatch.setattr("harness.report.drawing.panel_svgs", lambda figure, width: [])


@pytest.fixture
def block_sockets(monkeypatch):
    """Call it, and any later attempt to reach a server fails the test."""

    def refuse(*arguments, **options):
        pytest.fail("a socket was opened")

    def block():
        monkeypatch.setattr("socket.socket.connect", refuse)
        monkeypatch.setattr("socket.getaddrinfo", refuse)

    return block


@pytest.fixture(scope="session")
def all_vintages_and_more(shared_data, all_vintages, tmp_path_factory):
    """A data folder with every FRED-MD vintage, and the publishers' other files."""
    folder = tmp_path_factory.mktemp("everything")
    for path in shared_data.iterdir():
        (folder / path.name).symlink_to(
            all_vintages / path.name if path.name == "fred-md" else path
        )
    return folder
