"""Two people and their changes, in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from recourse_assets.config.features import Feature
from recourse_assets.datasets.wording import change_for_applicant, value_for_applicant
from recourse_assets.labelling.rating.questions import Question


class Fact(NamedTuple):
    name: str
    a: str
    b: str


@dataclass(frozen=True)
class Comparison:
    question: Question
    features: Mapping[str, Feature]

    @property
    def changes(self) -> dict[str, list[str]]:
        return {
            who: [
                change_for_applicant(start[name], end[name], feature)
                for name, feature in self.features.items()
                if start[name] != end[name]
            ]
            for who, (start, end) in zip("ab", self.question.recourses, strict=True)
        }

    @property
    def facts(self) -> list[Fact]:
        """Where the two stand today."""
        people = self.question.a_from, self.question.b_from
        return [
            Fact(feature.description, *(value_for_applicant(who[name], feature) for who in people))
            for name, feature in self.features.items()
            if not feature.is_action
        ]
