"""Make the bundled tables from their published files: python data/prepare.py SOURCE_FOLDER.

The folder holds adult.data, adult.test, german.data, heloc.csv and loanapp.csv; README.md says
where from.
"""

import sys
from pathlib import Path

import pandas as pd

ADULT_COLUMNS = [
    "age", "workclass", "fnlwgt", "education", "education_num", "marital_status", "occupation",
    "relationship", "race", "sex", "capital_gain", "capital_loss", "hours_per_week",
    "native_country", "income",
]  # fmt: skip
GERMAN_COLUMNS = [
    "status", "duration", "credit_history", "purpose", "amount", "savings", "employment",
    "installment_rate", "personal_status", "other_debtors", "residence_since", "property", "age",
    "other_installments", "housing", "existing_credits", "job", "dependants", "telephone",
    "foreign_worker", "risk",
]  # fmt: skip
GERMAN_CODES = {
    "A11": "below 0 DM", "A12": "0 to 200 DM", "A13": "200 DM or more", "A14": "no account",
    "A30": "no credits or all paid", "A31": "all paid at this bank", "A32": "existing paid so far",
    "A33": "past delays", "A34": "critical account",
    "A40": "new car", "A41": "used car", "A42": "furniture", "A43": "radio or television",
    "A44": "appliances", "A45": "repairs", "A46": "education", "A48": "retraining",
    "A49": "business", "A410": "other",
}  # fmt: skip


def adult(source: Path) -> pd.DataFrame:
    table = pd.concat(
        pd.read_csv(source / name, names=ADULT_COLUMNS, skipinitialspace=True, comment="|")
        for name in ("adult.data", "adult.test")
    )
    table = table[(table.workclass != "?") & (table.native_country != "?")]
    flags = {
        "is_male": table.sex == "Male",
        "native_us": table.native_country == "United-States",
        "married": table.marital_status.str.startswith("Married"),
        "private_sector": table.workclass == "Private",
        "is_white": table.race == "White",
    }
    return table.assign(
        sex=table.sex.str.lower(),
        income=table.income.str.rstrip("."),
        **{name: flag.astype(int) for name, flag in flags.items()},
    )


def german(source: Path) -> pd.DataFrame:
    table = pd.read_csv(source / "german.data", names=GERMAN_COLUMNS, sep=" ")
    return table.replace(GERMAN_CODES).assign(
        sex=(table.personal_status == "A92").map({True: "female", False: "male"}),
        risk=table.risk.map({1: "good", 2: "bad"}),
    )


def heloc(source: Path) -> pd.DataFrame:
    table = pd.read_csv(source / "heloc.csv")
    return table[(table.select_dtypes("number") >= 0).all(axis="columns")]


def mortgage(source: Path) -> pd.DataFrame:
    raw = pd.read_csv(source / "loanapp.csv")
    income = raw.atotinc + raw.cototinc
    down_payment = (raw.price - raw.loanamt).clip(lower=0)
    columns = {
        "price": 1000 * raw.price,
        "appraisal": 1000 * raw.apr,
        "loan": 1000 * raw.loanamt,
        "liquid_assets": 1000 * (raw.liq.where(raw.liq < 999_000) - down_payment).clip(lower=0),
        "income": income,
        "housing_expense": raw.hexp,
        "debt_payments": ((raw.obrat - raw.hrat) / 100 * income).clip(lower=0),
        "meets_guidelines": raw.gdlin.where(raw.gdlin != 666),
        "consumer_credit": raw.cons,
        "bankruptcy": raw.pubrec,
        "unverifiable": raw.unver,
        "self_employed": raw["self"],
        "approved": raw.approve,
    }
    race = raw[["white", "black", "hispan"]].idxmax(axis="columns").replace("hispan", "hispanic")
    sex, age = raw.male.map({1: "male", 0: "female"}), raw.old.map({1: "older", 0: "younger"})
    return pd.DataFrame(columns).round().astype("Int64").assign(race=race, sex=sex, age=age)


if __name__ == "__main__":
    for prepare in (adult, german, heloc, mortgage):
        prepare(Path(sys.argv[1])).to_csv(
            Path(__file__).parent / "tables" / f"{prepare.__name__}.csv.gz",
            index=False,
            compression={"method": "gzip", "mtime": 0},
        )
