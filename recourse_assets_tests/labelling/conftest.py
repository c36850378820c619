from dataclasses import dataclass

import pandas as pd
import pytest
import sqlalchemy as sa

from recourse_assets.comparisons.graph import comparison_graph, pairs_of
from recourse_assets.comparisons.synthetic import synthetic_recourses
from recourse_assets.config.labellers import AnthropicLabeller
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.labelling import labellers, throttle
from recourse_assets.labelling.store import LabelStore
from recourse_assets.labelling.store.records import new_id
from recourse_assets_tests import servers
from recourse_assets_tests.comparisons.mixed_table import every_kind
from recourse_assets_tests.fake_anthropic import KEY, FakeAnthropic

LEASE_SECONDS = 1.0


@pytest.fixture(scope="session")
def data():
    return every_kind(comparisons={"recourses": 200})


@pytest.fixture(scope="session")
def pairs(data):
    recourses = synthetic_recourses(data)
    return pairs_of(recourses, comparison_graph(recourses, data.config.comparisons, 0), 300)


@pytest.fixture(scope="package")
def postgres_server():
    with servers.postgres() as url:
        yield url


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.system)])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/store/labels.db"
    server, name = request.getfixturevalue("postgres_server"), f"test_{new_id()}"
    address = sa.make_url(server).set(drivername="postgresql+psycopg2")
    engine = sa.create_engine(address, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    return f"{server.rpartition('/')[0]}/{name}"


@pytest.fixture
def store(url):
    with LabelStore(url, lease_seconds=LEASE_SECONDS) as opened:
        yield opened


@pytest.fixture
def api(monkeypatch, tmp_path):
    for variable in ("HOME", "XDG_CONFIG_HOME"):  # the SDK also looks for a profile on disk
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setattr(throttle, "FIRST_PAUSE", 0.002)
    with FakeAnthropic() as fake:
        yield fake


@dataclass
class Claude:
    """A paid labeller. Each method takes how many of the pairs to use, and any settings."""

    data: Dataset
    pairs: pd.DataFrame
    store: LabelStore
    api: FakeAnthropic

    def settings(self, **changes):
        usual = {"model": "claude-sonnet-5-5", "max_usd": 20, "concurrency": 4}
        return AnthropicLabeller(kind="anthropic", **usual | {"base_url": self.api.url} | changes)

    def buy(self, count, progress=None, **changes):
        return labellers.buy_labels(*self._arguments(count, **changes), progress)

    def read(self, count, **changes):
        return labellers.read_labels(*self._arguments(count, **changes))

    def votes(self, count, **changes):
        return labellers.read_votes(*self._arguments(count, **changes))

    def estimate(self, count, **changes):
        return labellers.estimate(*self._arguments(count, **changes))

    @property
    def spending(self):
        return self.store.ledger.spending("claude")

    @property
    def invoice(self):
        """The server's own count, at Sonnet's list price."""
        return (2 * self.api.input_tokens + 10 * self.api.output_tokens) / 1e6

    def _arguments(self, count, name="claude", **changes):
        return name, self.settings(**changes), self.data, self.pairs.head(count), self.store


@pytest.fixture
def claude(data, pairs, store, api):
    return Claude(data, pairs, store, api)
