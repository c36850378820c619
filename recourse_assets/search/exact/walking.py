"""The one step of any walk down a tree."""

from typing import Any

from recourse_assets.arrays import Mask
from recourse_assets.compiling import kernel
from recourse_assets.search.exact.records import BLANK


@kernel
def child_for(node: Any, cell: int, has_levels: bool, left_levels: Mask) -> int:
    if cell == BLANK:
        goes_left = node.blank_left
    else:
        goes_left = left_levels[node.cell, cell] if has_levels else cell <= node.cell
    return node.left if goes_left else node.right
