"""Kernels that turn the steps into a gain for each option, which the knapsack then weighs.

Nobody chooses a computed input, and several moves may bring it to the same place. So its steps go
to one *carrier*, the feature without which it gains least. An option gains what the input can
reach while the carrier goes no further, and what it reaches without the carrier is free.
"""

from recourse_assets.arrays import Floats, Ints
from recourse_assets.compiling import kernel, stage, subroutine
from recourse_assets.search.exact.boxes import nearest
from recourse_assets.search.exact.intervals import WORK_A_FORMULA_STEP, cells_of, evaluate
from recourse_assets.search.exact.links import fold_score
from recourse_assets.search.exact.records import BLANK, NONE, Model, Records, Work
from recourse_assets.search.exact.sharing.records import Sharing

STRETCHES = 4
"""On each side of a carrier's run."""
PIECES = 48


@kernel
def weigh_folds(model: Model, folds: Records) -> float:
    """Bound each fold's score by a line in its margin's gain. Returns their mean at no gain."""
    if not model.folds:
        folds[0].weight = 1.0
        return folds[0].corner
    total = 0.0
    for index in range(len(folds)):
        fold = folds[index]
        start, piece = fold.corner + model.margin_error, (fold.best - fold.corner) / PIECES
        base, slope, excess = fold_score(model, index, start), 0.0, 0.0
        for count in range(1, PIECES + 1 if piece > 0 else 0):
            rise = fold_score(model, index, start + count * piece) - base
            slope = max(slope, rise / (count * piece))
            excess = max(excess, rise - slope * (count - 1) * piece)
        fold.weight, total = slope / model.folds, total + base + excess
    return total / model.folds


@stage
def set_gains(model: Model, work: Work, sharing: Sharing) -> float:
    """Set the gain of each option in the top box, and return the gain that needs no move."""
    box, options, gates = work.boxes[work.state[0].depth], work.options, sharing.gates
    for column in range(len(sharing.spans)):
        span, mirror = sharing.spans[column], len(gates) - 1
        for slot in range(span.near + 1, span.last):
            gates[slot + 1].step += gates[slot].step
        for slot in range(span.near - 1, span.first, -1):
            gates[mirror - slot + 1].step += gates[mirror - slot].step
    for feature in range(len(box)):
        for option in range(box[feature].first, box[feature].last + 1):
            height = gates[option].step + gates[len(gates) - 1 - option].step
            options[option].gain = height if model.axes[feature].direct else 0.0
    return _carry(model, work, sharing) if len(model.computed) else 0.0


@subroutine
def _carry(model: Model, work: Work, sharing: Sharing) -> float:
    box, part, notes = work.boxes[work.state[0].depth], work.points[0], work.notes
    free, carriers = sharing.free_gains, sharing.carriers
    for index in range(len(carriers)):
        span = sharing.spans[model.computed[index]]
        free[index] = _gain(sharing.gates, span.first, span.last)
        carriers[index] = NONE
    for feature in range(len(box)):
        part[feature] = box[feature]

    # First each feature is held at the corner, and then each carrier is let out by stretches.
    for turn in range(2 * len(box)):
        feature, carrying = turn % len(box), turn >= len(box)
        run, near, matters = box[feature], nearest(box, notes, feature), False
        for index in range(len(carriers)):
            feeds = model.sources[model.axes[model.computed[index]].register, feature]
            matters |= carriers[index] == feature if carrying else feeds and free[index] > 0
        for stretch in range((2 * STRETCHES if carrying else 1) if matters else 0):
            first, last = _stretch(run.first, near, run.last, stretch) if carrying else (near, near)
            if first > last or run.first == run.last:
                continue
            part[feature].first, part[feature].last = first, last
            evaluate(model, part, work.options, work.registers[1])
            work.state[0].spent += WORK_A_FORMULA_STEP * len(model.code)
            extra = 0.0
            for index in range(len(carriers)):
                low, high = slots_of(model, index, work.registers[1], len(work.options))
                span = sharing.spans[model.computed[index]]
                gain = _gain(sharing.gates, max(low, span.first), min(high, span.last))
                if carrying:
                    extra += max(gain - free[index], 0.0) * (carriers[index] == feature)
                elif gain < free[index]:
                    free[index], carriers[index] = gain, feature
            for option in range(first, last + 1):
                work.options[option].gain += extra
        part[feature] = run

    total = 0.0
    for index in range(len(carriers)):
        total += free[index]
    return total


@kernel
def slots_of(model: Model, index: int, registers: Records, options: int) -> tuple[int, int]:
    """The first and last slot of a computed input. Its row follows the options and earlier rows."""
    return _slots_of(model.axes, model.computed[: index + 1], model.thresholds, registers, options)


@subroutine
def _slots_of(
    axes: Records, computed: Ints, thresholds: Floats, registers: Records, options: int
) -> tuple[int, int]:
    zero = options + 1
    for index in range(len(computed) - 1):
        zero += axes[computed[index]].cells + 1
    axis = axes[computed[len(computed) - 1]]
    low, high = cells_of(axis, registers, thresholds)
    return zero + (BLANK if registers[axis.register].blank else low), zero + high


@kernel
def _gain(gates: Records, first: int, last: int) -> float:
    """The most that any of these slots gains, once the steps are summed outwards."""
    return max(gates[last].step, gates[len(gates) - 1 - first].step)


@kernel
def _stretch(first: int, near: int, last: int, number: int) -> tuple[int, int]:
    """One of the parts, maybe empty, of the options above `near` and then of those below it."""
    start, size = (near + 1, last - near) if number < STRETCHES else (first, near - first)
    part = number % STRETCHES
    return start + size * part // STRETCHES, start + size * (part + 1) // STRETCHES - 1
