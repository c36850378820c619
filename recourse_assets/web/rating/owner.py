"""What the owner is shown."""

import threading
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from recourse_assets.costs.stated import StatedCost
from recourse_assets.decision.approval import Decision
from recourse_assets.labelling.agreement import rater_agreement
from recourse_assets.labelling.labels import Labels
from recourse_assets.labelling.rating.panel import Panel
from recourse_assets.labelling.store.ratings import Rating
from recourse_assets.web.rating.findings import FEWEST_ANSWERS, RatingSummary

FEWEST_SHARED = 10
"""Below this many pairs, kappa says little."""


class Tally(NamedTuple):
    rater: str
    answers: int
    a: int
    tie: int
    b: int


class Overview:
    def __init__(
        self,
        panel: Panel,
        read_labels: Callable[[], Labels],
        decision: Decision,
        prior: StatedCost | None,
    ) -> None:
        self._panel, self._read_labels = panel, read_labels
        self._decision, self._prior = decision, prior
        self._latest: tuple[list[Rating], RatingSummary | None] = [], None
        self._fitting = threading.Lock()

    def progress(self) -> dict[str, Any]:
        answers, labels = self._panel.answers(), self._read_labels()
        said = Counter((each.rater, each.harder) for each in answers)
        counts = {
            rater: [said[rater, harder] for harder in ("a", "tie", "b")]
            for rater in self._panel.settings.raters
        }
        raters_a_pair = Counter(each.pair for each in answers)
        shared = sum(count > 1 for count in raters_a_pair.values())
        couples = rater_agreement(labels.pairs)
        return {
            "tallies": [Tally(rater, sum(own), *own) for rater, own in counts.items()],
            "answers": len(answers),
            "pairs": len(raters_a_pair),
            "shared": shared,
            "kappa": labels.stats.get("fleiss_kappa") if shared >= FEWEST_SHARED else None,
            "couples": couples[couples["pairs"] > 0].to_dict("records"),
            "notes": labels.stats.get("notes", []),
        }

    def findings(self) -> RatingSummary | None:
        """None while answers are too few. It is worked out again only when they have changed."""
        with self._fitting:
            if (answers := self._panel.answers()) != self._latest[0]:
                pairs, found = self._read_labels().pairs, None
                if len(pairs) >= FEWEST_ANSWERS:
                    found = RatingSummary.of(self._decision, pairs, self._prior)
                self._latest = answers, found
            return self._latest[1]
