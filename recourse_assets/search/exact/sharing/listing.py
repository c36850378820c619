"""Kernels that list the leaves which a round's first box can reach and afford."""

from typing import Any

from recourse_assets.arrays import Ints, Mask
from recourse_assets.compiling import kernel, subroutine
from recourse_assets.search.exact.records import BLANK, NONE, Forest, Records
from recourse_assets.search.exact.sharing.records import Lists, Sharing
from recourse_assets.search.exact.walking import child_for

WORK_A_NODE = 40


@subroutine
def list_leaves(forest: Forest, axes: Records, lists: Lists, sharing: Sharing, spare: float) -> int:
    """Fill the first list. Returns the work, or NONE if there is no room.

    Where a node sends an input's slots this way and that, as with a category, each run of them
    gets its own copy of the leaves below.
    """
    spans, forks, cells, prices = sharing.spans, sharing.forks, sharing.cells, sharing.prices
    nodes, left_levels, root = forest.nodes, forest.left_levels, lists.stack[0]
    root.first, root.stop, root.leaves_end, root.gates_first, root.gates_end = 0, 0, 0, 0, 0
    visited = 0
    for tree in range(len(forest.roots)):
        first_leaf, depth, node, price = root.leaves_end, 0, forest.roots[tree], 0.0
        while node != NONE:
            while nodes[node].input != NONE:
                visited += 1
                span, levels = spans[nodes[node].input], axes[nodes[node].input].levels
                child, end = _piece(nodes[node], levels, left_levels, cells, span.first, span.last)
                if end < span.last:
                    fork = forks[depth]
                    fork.node, fork.first, fork.last = node, span.first, span.last
                    fork.end, fork.price, depth = span.first - 1, price, depth + 1
                    break
                node = child
            if nodes[node].input == NONE:
                if root.leaves_end == len(lists.leaves):
                    return NONE
                if root.gates_end + 2 * depth > len(lists.gates):
                    return NONE
                _add_leaf(forest.values[node], nodes, forks[:depth], lists, sharing)

            node = NONE
            while depth and node == NONE:
                fork = forks[depth - 1]
                parent = nodes[fork.node]
                span = spans[parent.input]
                if fork.end == fork.last:
                    span.first, span.last, depth = fork.first, fork.last, depth - 1
                    continue
                visited += 1
                span.first = fork.start = fork.end + 1
                levels = axes[parent.input].levels
                child, fork.end = _piece(parent, levels, left_levels, cells, fork.start, fork.last)
                span.last = fork.end
                price = fork.price - prices[min(max(span.near, fork.first), fork.last)]
                price += prices[min(max(span.near, span.first), span.last)]
                node = child if price < spare else NONE
        listed = lists.trees[tree]
        listed.first, listed.stop, listed.fold = first_leaf, root.leaves_end, forest.folds[tree]
        _sort_by_value(lists.leaves[first_leaf : root.leaves_end])
    root.stop, root.size = len(forest.roots), root.leaves_end
    return WORK_A_NODE * visited


@kernel
def _piece(
    node: Any, has_levels: bool, left_levels: Mask, cells: Ints, first: int, last: int
) -> tuple[int, int]:
    """The child that slot `first` goes to, and the end of the run of slots that go with it."""
    child, end = child_for(node, cells[first], has_levels, left_levels), first
    if has_levels or cells[first] == BLANK:
        while end < last and child_for(node, cells[end + 1], has_levels, left_levels) == child:
            end += 1
        return child, end
    if cells[first] > node.cell or cells[last] <= node.cell:
        return child, last
    while last - end > 1:
        middle = (end + last) // 2
        end, last = (middle, last) if cells[middle] <= node.cell else (end, middle)
    return child, end


@kernel
def _add_leaf(value: float, nodes: Records, forks: Records, lists: Lists, sharing: Sharing) -> None:
    """Its gates come from the forks that last narrowed each side of an input."""
    root, mirror = lists.stack[0], len(sharing.gates) - 1
    leaf, end = lists.leaves[root.leaves_end], root.gates_end
    leaf.value, leaf.first = value, end
    for depth in range(len(forks)):
        fork = forks[depth]
        span = sharing.spans[nodes[fork.node].input]
        lists.gates[end] = fork.start
        end += (fork.first < fork.start) & (fork.start == span.first)
        lists.gates[end] = mirror - fork.end
        end += (fork.end < fork.last) & (fork.end == span.last)
    leaf.stop = root.gates_end = end
    root.leaves_end += 1


@kernel
def _sort_by_value(leaves: Records) -> None:
    """Shell's sort, as numba's own would allocate."""
    gap = 1
    while gap < len(leaves) // 9:
        gap = 3 * gap + 1
    while gap:
        for index in range(gap, len(leaves)):
            value, first, stop = leaves[index].value, leaves[index].first, leaves[index].stop
            place = index
            while place >= gap and leaves[place - gap].value > value:
                leaves[place] = leaves[place - gap]
                place -= gap
            leaves[place].value, leaves[place].first, leaves[place].stop = value, first, stop
        gap //= 3
