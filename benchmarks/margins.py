"""The share of plans that survive retraining on a bootstrap resample, by margin.

Run: python benchmarks/margins.py
"""

import recourse_assets as ra
from recourse_assets.config.project import BUNDLED
from recourse_assets.planning.durability import survival_by_margin


def main() -> None:
    for name in ("adult", "german", "heloc"):
        data = ra.load_dataset(name)
        effort = ra.fit_cost(data, ra.read_pairs(BUNDLED / "labels" / f"{name}.csv.gz", data))
        table = survival_by_margin(data, data.X[data.holdout], effort)
        failures = 1 - table["survive"]
        enough = table["margin"][failures <= failures.iloc[0] / 2].min()
        print(f"{name}: {enough} halves the failures; the config has {data.config.margin}")
        print(table.round(3).to_string(index=False), end="\n\n")


if __name__ == "__main__":
    main()
