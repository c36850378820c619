"""Where to split a box: through the gain on which the knapsack pins its hope."""

from recourse_assets.compiling import kernel
from recourse_assets.search.exact.boxes import nearest
from recourse_assets.search.exact.records import NONE, Box, Records


@kernel
def halve_gain(box: Box, options: Records, notes: Records, hoped: Box) -> tuple[int, int, float]:
    """The feature that gains most at the point `hoped`, a cut at half that gain, and the gain."""
    chosen, end, most = NONE, NONE, 0.0
    for feature in range(len(box)):
        option = min(max(hoped[feature].first, box[feature].first), box[feature].last)
        gain = options[option].gain - options[nearest(box, notes, feature)].gain
        if gain > most:
            chosen, end, most = feature, option, gain
    if chosen == NONE:
        return NONE, NONE, 0.0
    cut = nearest(box, notes, chosen)
    way, half = 1 if end > cut else -1, options[cut].gain + most / 2
    while cut + way != end and options[cut + way].gain < half:
        cut += way
    return chosen, cut if way == 1 else cut - 1, most
