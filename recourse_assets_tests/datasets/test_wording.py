import pytest

from recourse_assets.config.features import Feature
from recourse_assets.datasets.wording import changes_in_words


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (45.74394906, 43.6, ["Debt: from 45.7439 to 43.6"]),
        (12_345_678.25, 12_000_000, ["Debt: from 12,345,678.25 to 12,000,000"]),
        (43.60000004, 43.6, ["Debt: from 43.60000004 to 43.6"]),
        (43.6, 43.6, []),
    ],
)
def test_numbers_are_short_but_never_hide_a_change(before, after, words):
    features = {"x": Feature(kind="real", description="Debt")}
    assert changes_in_words({"x": before}, {"x": after}, features) == words
