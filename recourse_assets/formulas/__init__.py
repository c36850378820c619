"""Users' formulas: parsed, never executed, and evaluated on values and on intervals."""
