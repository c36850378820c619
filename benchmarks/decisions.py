"""Proofs through ratios and policy, beside the heuristic on the same model.

Run: python benchmarks/decisions.py PATH_TO_lending_club.csv
Times are CPU times a person for the whole call, on one thread: the median of five calls.
"""

import sys
import time
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import recourse_assets as ra

PEOPLE, CUTOFF, CALLS = 1000, 0.82, 5
FIXED = {"kind": "integer", "action": "fixed"}
FEATURES = {
    "amount": {"kind": "integer", "action": "down", "step": 500, "max_step": 15_000},
    "term": {"kind": "integer", "values": [36, 60]},
    "income": {"kind": "real", "action": "up", "step": 1000, "max_step": 20_000},
    "balance": {"kind": "integer", "action": "down", "step": 500, "max_step": 20_000},
    **dict.fromkeys(["limit", "months_employed", "inquiries", "accounts", "records"], FIXED),
}
RATIOS = {
    "payment": "100 * pmt(0.01, term, amount) / (income / 12)",
    "dti": "100 * (pmt(0.01, term, amount) + 0.03 * balance) / (income / 12)",
    "utilisation": "100 * balance / limit",
}
WAIT = {
    "max": 12,
    "effects": {
        "months_employed": "months_employed + wait",
        "inquiries": "max(inquiries - floor(wait / 2), 0)",
    },
}
POLICY = [{"require": "dti < 35"}, {"require": "records < 2"}]
PRICES = {
    "amount": "abs(step) / 1000",
    "term": "3",
    "income": "100 * step / income",
    "balance": "abs(step) / (0.15 * income / 12)",
    "wait": "step",
}


def loans(path: str) -> pd.DataFrame:
    raw = pd.read_csv(path)
    used = raw["revol_util"].str.rstrip("%").astype(float) / 100
    years = raw["emp_length"].replace("< 1 year", "0").str.extract(r"(\d+)")[0].astype(float)
    return pd.DataFrame(
        {
            "amount": raw["loan_amnt"],
            "term": raw["term"].str.extract(r"(\d+)")[0].astype(int),
            "income": raw["annual_inc"],
            "balance": raw["revol_bal"],
            "limit": (raw["revol_bal"] / used.where(used > 0)).round(),
            "months_employed": 12 * years,
            "inquiries": raw["inq_last_6mths"],
            "accounts": raw["open_acc"],
            "records": raw["pub_rec"],
            "paid": raw["loan_status"] == "Fully Paid",
        }
    )


def with_ratios(people: pd.DataFrame) -> pd.DataFrame:
    """The formulas, as a lender's own Pipeline would have them."""
    payment = people["amount"] * 0.01 / (1 - 1.01 ** -people["term"].astype(float))
    monthly = people["income"] / 12
    return people.assign(
        payment=100 * payment / monthly,
        dti=100 * (payment + 0.03 * people["balance"]) / monthly,
        utilisation=100 * people["balance"] / people["limit"].where(people["limit"] > 0),
    )


def timed(model: Any, people: pd.DataFrame, data: Any) -> tuple[pd.DataFrame, float]:
    cost = ra.stated_cost(data, PRICES)
    seconds = []
    for _ in range(CALLS):
        start = time.process_time()
        plans = ra.find_plans(model, people, data, cost, CUTOFF, threads=1)
        seconds.append(time.process_time() - start)
    return plans, 1000 * float(np.median(seconds)) / len(people)


def lending_club(path: str) -> Any:
    return ra.dataset(
        loans(path),
        target="paid",
        favourable=True,
        features=FEATURES,
        derived={name: {"formula": formula} for name, formula in RATIOS.items()},
        actions={"wait": WAIT},
        policy=POLICY,
        cutoff=CUTOFF,
    )


def main() -> None:
    data = lending_club(sys.argv[1])
    inputs = data.X[list(FEATURES)]
    trees = LGBMClassifier(
        n_estimators=300, num_leaves=16, learning_rate=0.03, n_jobs=1, verbose=-1
    )
    hidden = make_pipeline(FunctionTransformer(with_ratios), trees)
    hidden.fit(inputs[~data.holdout], data.y[~data.holdout])

    held_out = data.X[data.holdout]
    passes = hidden.predict_proba(inputs[data.holdout])[:, 1] > CUTOFF
    passes &= (held_out["dti"] < 35) & (held_out["records"] < 2)
    people = held_out.loc[~passes, list(FEATURES)].head(PEOPLE)
    exact, exact_time = timed(trees, people, data)
    rough, rough_time = timed(hidden, people, data)

    proven = exact["status"].isin(["optimal", "impossible"]).mean()
    print(f"{len(people):,} declined people: {exact_time:.3f} ms each, {proven:.1%} proven")
    print(exact["status"].value_counts().to_string())
    ratio = (rough["cost"] / exact["cost"]).dropna()
    print(
        f"The heuristic: {rough_time:.1f} ms, "
        f"{rough_time / exact_time:.0f} times as long. Its {len(ratio)} plans, of "
        f"{exact['cost'].count()} that exist, cost {ratio.mean():.3f} times the "
        f"best on average, from {ratio.min():.3f} to {ratio.max():.2f}; "
        f"{np.isclose(ratio, 1).mean():.0%} are the best."
    )


if __name__ == "__main__":
    main()
