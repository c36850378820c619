"""What a search can say of a person."""

from typing import Any

WITH_PLAN = ("optimal", "best_found")
OF_A_SEARCH = (*WITH_PLAN, "impossible", "unknown")


def status_codes(found: Any) -> Any:
    """For each person in a `Found`, their place in OF_A_SEARCH."""
    return 2 * ~found.has_plan + ~found.proven
