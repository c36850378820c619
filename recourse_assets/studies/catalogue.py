"""Every study, by name."""

from typing import Any

from recourse_assets.errors import RecourseError
from recourse_assets.studies import (
    allocation,
    benchmark,
    convergence,
    deployment,
    fairness,
    humans,
    robustness,
    synthetic,
)
from recourse_assets.studies.request import Request
from recourse_assets.studies.study import Study

STUDIES: dict[str, Study[Any]] = {
    "benchmark": benchmark.STUDY,
    "convergence": convergence.STUDY,
    "synthetic": synthetic.STUDY,
    "humans": humans.STUDY,
    "fairness": fairness.STUDY,
    "deployment": deployment.STUDY,
    "robustness": robustness.STUDY,
    "allocation": allocation.STUDY,
}
_OPTIONS = {
    "datasets": "--dataset",
    "labellers": "--labeller",
    "answers": "--answers",
    "experts": "--experts",
}


def study_for(request: Request) -> Study[Any]:
    if request.name not in STUDIES:
        raise RecourseError(f"There is no study {request.name!r}. Use one of {', '.join(STUDIES)}.")
    study = STUDIES[request.name]
    for name, option in _OPTIONS.items():
        if getattr(request, name) and name not in study.takes:
            raise RecourseError(f"The study {request.name} has no use for {option}. Leave it out.")
    return study
