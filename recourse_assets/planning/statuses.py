"""What a search can say of a person."""

WITH_PLAN = ("optimal", "best_found")
OF_A_SEARCH = (*WITH_PLAN, "impossible", "unknown")
