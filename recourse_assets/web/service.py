"""What the API and the desk answer from."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.spelling import tidy
from recourse_assets.errors import FieldError, RecourseError
from recourse_assets.planning.advice import Advice
from recourse_assets.planning.letters import Templates
from recourse_assets.planning.planner import Planner
from recourse_assets.web.applicants import Applicants

_REHEARSALS = 20


@dataclass(frozen=True)
class Service:
    """A bundle gives only the planner. The rest needs a home, or files beside the bundle."""

    planner: Planner
    applicants: Applicants | None = None
    issue: Callable[[Advice, str | None], None] | None = None
    """Records a person's first plan as issued, under their id."""
    report: Path | None = None
    templates: Templates = field(default_factory=Templates)

    @property
    def data(self) -> Dataset:
        return self.planner.data

    def advise(
        self,
        person: Mapping[str, Any],
        overrides: Mapping[str, Any],
        alternatives: int | None = None,
        only_loan: bool = False,
    ) -> Advice:
        if only_loan:
            if not (terms := self.data.config.loan_terms):
                raise FieldError("A counter-offer needs `loan_terms` in the config.", "only_loan")
            others = [name for name in self.data.features if name not in terms]
            overrides = {**overrides, **{f"action.{name}": "fixed" for name in others}}
        return self.planner.advise(person, overrides=overrides, alternatives=alternatives)

    def id_of(self, person: Mapping[str, Any]) -> str | None:
        given = person.get(self.data.config.id or "")
        return None if given is None else tidy(given) or None

    def warm_up(self) -> None:
        """Loads or compiles the search now, so that no applicant waits for that."""
        self.planner.warm_up()
        rows = self.data.reference.rows.head(_REHEARSALS)
        for person in rows.to_dict("records"):
            # What is wrong with one of these rows is no reason to turn real people away.
            with suppress(RecourseError):
                self.planner.advise({self.data.config.id: None} | person)
