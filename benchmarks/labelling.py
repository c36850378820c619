"""Buying the paper's number of labels from a loopback server, and reading them back.

Run: python benchmarks/labelling.py [--live 93000] [--store URL]
The pairs that are not bought live are bought in batches, to keep the run short.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

import recourse_assets as ra
from recourse_assets.comparisons.graph import comparison_graph, pairs_of
from recourse_assets.comparisons.synthetic import synthetic_recourses
from recourse_assets.config.labellers import AnthropicLabeller
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.labelling.labellers import buy_labels, read_labels
from recourse_assets.labelling.store import LabelStore

PAIRS = 93_000
LATENCY = 0.1
CONCURRENCY = 50


@contextmanager
def fake_api() -> Iterator[str]:
    for variable in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
        del os.environ[variable]
    os.environ.update(ANTHROPIC_API_KEY="dummy-key", no_proxy="127.0.0.1", NO_PROXY="127.0.0.1")
    module = ["-m", "recourse_assets_tests.fake_anthropic", "--latency", str(LATENCY)]
    root = Path(__file__).parents[1]
    with subprocess.Popen([sys.executable, *module], cwd=root, stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.terminate()


def measure(
    title: str, labeller: AnthropicLabeller, data: Dataset, pairs: pd.DataFrame, store: LabelStore
) -> None:
    started, cpu_before = time.perf_counter(), time.process_time()
    sent = buy_labels("claude", labeller, data, pairs, store).requests
    labelled = read_labels("claude", labeller, data, pairs, store).stats["labelled"]
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_before
    print(f"{title}: {labelled:,} labels, {sent:,} requests, {seconds:.1f} s, {cpu:.1f} s of CPU")
    if sent and not labeller.batch:
        share = sent / seconds / (CONCURRENCY / LATENCY)
        print(
            f"  {sent / seconds:.0f} requests a second, {share:.0%} of the ideal rate, "
            f"{cpu / seconds:.0%} of a core, {1000 * cpu / sent:.2f} ms of CPU a request"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", type=int, default=20_000, help="pairs to buy one at a time")
    parser.add_argument("--store", help="an empty label store; by default a temporary SQLite file")
    options = parser.parse_args()

    data = ra.load_dataset("adult")
    recourses = synthetic_recourses(data)
    pairs = pairs_of(recourses, comparison_graph(recourses, data.config.comparisons, 0), PAIRS)
    with (
        fake_api() as url,
        tempfile.TemporaryDirectory() as folder,
        LabelStore(options.store or f"sqlite:///{folder}/labels.db") as store,
    ):
        live = AnthropicLabeller(
            kind="anthropic",
            model="claude-haiku-5-5",
            max_usd=100,
            concurrency=CONCURRENCY,
            base_url=url,
        )
        measure("live", live, data, pairs.head(options.live), store)
        if options.live < PAIRS:
            measure("batches", live.model_copy(update={"batch": True}), data, pairs, store)
        measure("cached rerun", live, data, pairs, store)
        with urllib.request.urlopen(f"{url}/stats") as reply:
            seen = json.load(reply)
    print(f"the server saw {seen['count']:,} requests, {seen['repeats']} of them repeats")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
