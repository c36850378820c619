"""A lender whose answers can be worked by hand, and clients for its service.

The log-odds of approval are 2.5 less the inquiries. The debt ratio must be under 43%, and each $100
of debt, or $1,000 of loan, is 5 points of it for an income of $2,000.
"""

import numpy as np
import pandas as pd
from fastapi.testclient import TestClient
from sklearn.linear_model import LogisticRegression

import recourse_assets as ra
from recourse_assets.datasets.dataset import People
from recourse_assets.web.access import Access
from recourse_assets.web.app import advice_app
from recourse_assets.web.applicants import Applicants
from recourse_assets.web.service import Service
from recourse_assets_tests.builders import make_dataset

MARKUP = '<img src="x"> & {{ 7 * 7 }}'
DOLLARS = {"kind": "integer", "unit": "$", "action": "down"}
SETTINGS = {
    "features": {
        "loan": DOLLARS | {"description": "Loan", "step": 1000},
        "debt": DOLLARS | {"description": "Debt", "step": 100, "max_step": 300},
        "income": DOLLARS | {"description": "Income", "action": "fixed"},
        "inquiries": {"kind": "integer", "description": "Inquiries", "action": "fixed"},
        "home": {"kind": "category", "description": "Home", "action": "fixed"},
    },
    "derived": {
        "dti": {"formula": "(100 * debt + 10 * loan) / income", "description": "Ratio", "unit": "%"}
    },
    "policy": [{"require": "dti < 43", "reason": "Debts are too high", "code": "D1"}],
    "inputs": ["inquiries"],
    "loan_terms": ["loan"],
    "id": "application",
}
PRICES = {"debt": "abs(step) / 100", "loan": "abs(step) / 500"}

ANN = {"application": "007", "loan": 5000, "debt": 500, "income": 2000, "inquiries": 0}
ANN |= {"home": "rents"}
APPROVED = ANN | {"application": "008", "debt": 0}
HOPELESS = ANN | {"application": MARKUP, "inquiries": 5, "home": MARKUP}
TWIN = ANN | {"application": "twin"}
ON_FILE = [APPROVED, ANN, HOPELESS, TWIN, TWIN | {"debt": 600}]


def planner(**settings):
    rows = np.arange(200)
    table = pd.DataFrame({"loan": rows % 9 * 1000, "debt": rows % 31 * 100, "income": 2000 + rows})
    table = table.assign(inquiries=rows % 7, y=(rows % 7 < 3) * 1, application=rows)
    data = make_dataset(table.assign(home=["rents", MARKUP] * 100), **SETTINGS | settings)
    model = LogisticRegression().fit(data.X[["inquiries"]], data.y)
    model.coef_, model.intercept_ = np.array([[-1.0]]), np.array([2.5])
    return ra.Planner(model, data, ra.stated_cost(data, PRICES), favourable=1)


def home_service(planner, issued):
    """What it issues goes into the list, as an id and a plan's first change."""

    def issue(advice, person_id):
        issued.extend((person_id, plan.changes[0].text) for plan in advice.plans[:1])

    table = pd.DataFrame(ON_FILE)
    return Service(
        planner, Applicants(People(table, table["application"]), planner.data.config), issue
    )


def client_of(service):
    return TestClient(advice_app(service, Access()), base_url="http://127.0.0.1:8000")
