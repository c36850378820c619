"""The most that is accepted. Each is far above real use, so passing one is usually a mistake."""

MAX_FEATURES = 500
MAX_LEVELS = 1_000
MAX_VALUES = 10_000
MAX_DERIVED = 200
MAX_ACTIONS = 20
MAX_STEPS_OF_AN_ACTION = 100_000
MAX_POLICY_RULES = 200
MAX_TIERS = 20
MAX_PAIRS = 1_000_000
MAX_INTEGER = 2**53  # Beyond it, floats skip whole numbers.
MAX_REAL = 1e38  # Tree models work in 32-bit floats.
MAX_COLUMNS_TO_DRAFT = 2 * MAX_FEATURES
MAX_COLUMNS = 20_000
MAX_CHARACTERS_IN_A_LINE = 10_000_000
MAX_LINES_ABOVE_HEADER = 50
