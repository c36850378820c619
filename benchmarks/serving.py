"""`recourse serve` beside a bare FastAPI endpoint that only scores, with the same model.

Run: python benchmarks/serving.py
Each server is one process, and four clients keep it busy. The two take turns, so that whatever
else the machine does slows both.
"""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import psutil
import uvicorn
from fastapi import FastAPI
from xgboost import XGBClassifier

import recourse_assets as ra
from recourse_assets.config.project import BUNDLED

CLIENTS, PEOPLE, TURNS = 4, 200, 3
Server = tuple[int, int]
"""A process's id, and its port."""


def only_score(model: Any, categories: dict[str, Any], listener: socket.socket) -> None:
    app = FastAPI(telemetry={"auto_configure": False})

    @app.post("/v1/advice")
    def score(question: dict[str, dict[str, Any]]) -> float:
        values = question["person"].items()
        row = pd.DataFrame([{name: np.nan if value is None else value for name, value in values}])
        return float(model.predict_proba(row.astype(categories) if categories else row)[0, 1])

    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


@contextmanager
def scoring(model: Any, data: Any) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        categories = data.X.select_dtypes("category").dtypes.to_dict()
        arguments = model, categories, listener
        process = get_context("spawn").Process(target=only_score, args=arguments, daemon=True)
        process.start()
        yield process.pid, listener.getsockname()[1]
        process.terminate()


@contextmanager
def advising(planner: Any) -> Iterator[Server]:
    with TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        planner.save(bundle := Path(folder, "bundle"))
        command = [sys.executable, "-m", "recourse_assets.cli", "serve", bundle, "--port", "0"]
        process = subprocess.Popen(command, stderr=log)
        try:
            while "Serving" not in (said := Path(log.name).read_text()):
                assert process.poll() is None, said
                time.sleep(0.2)
            yield process.pid, int(said.rpartition(":")[2].split()[0])
        finally:
            process.terminate()


def one_client(port: int, bodies: list[bytes]) -> list[float]:
    connection, seconds = HTTPConnection("127.0.0.1", port), []
    for body in bodies:
        start = time.perf_counter()
        connection.request("POST", "/v1/advice", body, {"content-type": "application/json"})
        reply = connection.getresponse()
        assert reply.read() and reply.status == 200
        seconds.append(time.perf_counter() - start)
    return seconds


def turn(server: Server, bodies: list[bytes]) -> tuple[float, float, list[float]]:
    """Seconds by the clock and of the server's CPU, and those of each request."""
    process, shares = psutil.Process(server[0]), [bodies[n::CLIENTS] for n in range(CLIENTS)]
    start, used = time.perf_counter(), sum(process.cpu_times()[:2])
    with ThreadPoolExecutor(CLIENTS) as pool:
        each = np.concatenate(list(pool.map(one_client, [server[1]] * CLIENTS, shares)))
    return time.perf_counter() - start, sum(process.cpu_times()[:2]) - used, list(each)


def compare(title: str, model: Any, data: Any, cost: Any) -> None:
    planner, everyone = ra.Planner(model, data, cost), data.X[data.holdout].head(10 * PEOPLE)
    declined = everyone[planner.search(everyone)["status"] != "approved"]
    with advising(planner) as ours, scoring(model, data) as theirs:
        for who, people in (("everyone", everyone), ("the declined", declined)):
            records = json.loads(people.head(PEOPLE).to_json(orient="records"))
            bodies = [json.dumps({"person": person}).encode() for person in records]
            turns = [[turn(server, bodies) for server in (ours, theirs)] for _ in range(TURNS + 1)]
            rates = []
            for name, own in zip(("advice", "score"), zip(*turns[1:], strict=True), strict=True):
                clock, cpu, each = map(np.array, zip(*own, strict=True))
                rates.append(each.size / clock.sum())
                print(
                    f"{title}, {who}, {name}: {rates[-1]:.0f} a second, 99th percentile "
                    f"{1000 * np.quantile(each, 0.99):.0f} ms, "
                    f"{1000 * cpu.sum() / each.size:.1f} ms of CPU each"
                )
            print(f"  {rates[0] / rates[1]:.2f} of the rate")


def main() -> None:
    for name in ("adult", "heloc", "mortgage"):
        data = ra.load_dataset(name)
        if name == "mortgage":
            prices = {"save": "500 * step", "pay_off": "step", "put_down": "step"}
            cost = ra.stated_cost(data, prices | {"unverifiable": "250"})
        else:
            cost = ra.fit_cost(data, ra.read_pairs(BUNDLED / "labels" / f"{name}.csv.gz", data))
        model = XGBClassifier(n_estimators=300, max_depth=4, learning_rate=0.03, n_jobs=1)
        compare(name, model.fit(data.X[~data.holdout], data.y[~data.holdout]), data, cost)


if __name__ == "__main__":
    main()
