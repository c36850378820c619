"""Times `find_plans` for `ensembles.py`, with only what release 0.1 offers too."""

import json
import sys
import time
from pathlib import Path

import joblib
import pandas as pd

import recourse_assets as ra

folder, count, options = Path(sys.argv[1]), int(sys.argv[2]), json.loads(sys.argv[3])
data = ra.load_dataset("table", folder / "recourse.toml")
model, people = joblib.load(folder / "model.joblib"), pd.read_csv(folder / "people.csv").head(count)
cost = ra.distance("l1", data)
ra.find_plans(model, people.head(1), data, cost, threads=1, **options)
start = time.process_time()
plans = ra.find_plans(model, people, data, cost, threads=1, **options)
seconds = (time.process_time() - start) / len(people)
plans[["status", "cost", "bound"]].assign(seconds=seconds).to_csv(sys.stdout, index=False)
