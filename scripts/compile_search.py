"""Compiles every kernel of the search, and those of formulas and reasons that plans use."""

import recourse_assets as ra
from recourse_assets.classifiers.trainers import train_classifier

data = ra.load_dataset("mortgage")
for kind in ("logistic", "xgboost"):
    planner = ra.Planner(train_classifier(data, kind=kind), data, ra.distance("l1", data))
    planner.warm_up()
    planner.plans(data.X.head(50))
