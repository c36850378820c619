import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import recourse_assets as ra
from recourse_assets.classifiers.reading import read_model
from recourse_assets.decision.approval import Decision
from recourse_assets.planning.steadiness import steadiness


def decision_of(**rules):
    """Approval takes x + y of 10 or more, and either may rise to 20."""
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 8, (200, 2)), columns=["x", "y"])
    feature = {"kind": "integer", "action": "up", "range": [0, 20]} | rules
    good = (table["x"] + table["y"] >= 10).astype(int)
    features = {"x": feature, "y": feature}
    data = ra.dataset(table.assign(good=good), target="good", favourable=1, features=features)
    model = LogisticRegression().fit(table, good)
    model.coef_, model.intercept_ = np.array([[1.0, 1.0]]), np.array([-9.5])
    return Decision(read_model(model, data), data)


def test_a_worked_case():
    decision = decision_of()
    today, alike, opposed = (
        ra.stated_cost(decision.data, {"x": f"{x} * step", "y": f"{y} * step"})
        for x, y in [(1, 2), (1, 5), (3, 1)]
    )
    # Today's plans raise x. That stays best under one cost, and is three times y under the other.
    assert steadiness(decision, today, [alike, opposed]) == pytest.approx((60, 0.5, 1.0))


def test_without_plans_there_is_no_verdict():
    decision = decision_of(action="down")
    cost = ra.distance("l1", decision.data)
    assert steadiness(decision, cost, [cost]) is None
