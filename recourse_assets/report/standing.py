"""Which of a dataset's sections to use."""

from collections.abc import Sequence

from recourse_assets.report.records import Standing
from recourse_assets.report.status import Status


def standing_of(status: Status, everything: Sequence[Status]) -> Standing:
    dataset = status.subject.dataset
    rivals = [each for each in everything if each.subject.dataset == dataset and each.has_results]
    best = min(rivals or [status], key=_rank)
    return Standing(best.subject.labeller, len(rivals) > 1, not best.has_informed_cost)


def _rank(status: Status) -> tuple[bool, ...]:
    """A cost that knows what is hard before a distance; then the user's own, or the usual L1."""
    subject, informed = status.subject, status.has_informed_cost
    favoured = subject.labeller in (subject.config.own_labellers if informed else ("l1",))
    return not status.usable("recourse_plans"), not informed, not favoured
