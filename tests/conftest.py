import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
NOWHERE = "http://127.0.0.1:9"


@pytest.fixture(autouse=True, scope="session")
def no_real_services(tmp_path_factory):
    """No test can reach a real provider or publisher, or use the developer's keys or cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("OPENAI_", "ANTHROPIC_", "HARNESS_DATA")):
                patch.delenv(name)
        patch.setenv("OPENAI_BASE_URL", NOWHERE + "/v1")
        patch.setenv("ANTHROPIC_BASE_URL", NOWHERE)
        patch.setenv("HARNESS_MIRROR", NOWHERE)
        patch.setenv("HARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The publishers' files, which the project does not redistribute."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the publishers' files in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def all_vintages(shared_data, tmp_path_factory):
    """A data folder with every FRED-MD vintage."""
    folder = tmp_path_factory.mktemp("archive")
    (folder / "fred-md").mkdir()
    with tarfile.open(shared_data / "fred-md-all.tar.xz") as archive:
        for member in archive:
            if member.name.endswith(".csv"):
                target = folder / "fred-md" / Path(member.name).name
                target.write_bytes(archive.extractfile(member).read())
    return folder
