import os

import pytest
from hypothesis import HealthCheck, settings

import recourse_assets as ra
from recourse_assets.config.project import BUNDLED
from recourse_assets.storage import fingerprints
from recourse_assets_tests.fake_anthropic import KEY, FakeAnthropic
from recourse_assets_tests.workspace import Workspace

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

# No test may find a real key, or look for one: the cloud SDKs also read files and ask a metadata
# server. Subprocesses inherit all this.
CLEARED = (
    "ANTHROPIC_", "OPENAI_", "AWS_", "AZURE_", "GOOGLE_", "GCLOUD_", "GCE_", "CLOUDSDK_",
    "CLOUD_ML_", "DATABRICKS_", "MLFLOW_", "RECOURSE_", "DAGSTER_",
)  # fmt: skip
for variable in list(os.environ):
    if variable.startswith(CLEARED):
        del os.environ[variable]
os.environ.update(
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_EC2_METADATA_DISABLED="true",
    CLOUDSDK_CONFIG=os.devnull,
    NO_GCE_CHECK="true",
    DAGSTER_DISABLE_TELEMETRY="1",
    MLFLOW_DISABLE_TELEMETRY="true",
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    DO_NOT_TRACK="1",
)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Each test runs in an empty folder, with no proxy between it and its loopback servers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")


@pytest.fixture(scope="session")
def adult():
    return ra.load_dataset("adult")


@pytest.fixture(scope="session")
def german():
    return ra.load_dataset("german")


@pytest.fixture(scope="session")
def heloc():
    return ra.load_dataset("heloc")


@pytest.fixture(scope="session")
def recorded():
    return lambda data: ra.read_pairs(BUNDLED / "labels" / f"{data.name}.csv.gz", data)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path).create()


@pytest.fixture
def loopback_api(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with FakeAnthropic() as api:
        yield api


@pytest.fixture
def edit_source(monkeypatch):
    """Makes fingerprints see a comment added to every module whose name starts so."""
    source, edited = fingerprints._source, []

    def edit(*prefixes):
        edited.extend(prefixes)
        fingerprints.code_version.cache_clear()

    monkeypatch.setattr(
        fingerprints, "_source", lambda name: source(name) + b"#" * name.startswith(tuple(edited))
    )
    yield edit
    fingerprints.code_version.cache_clear()
