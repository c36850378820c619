"""From a decision to the `Model` that the kernels read. Only here do the forms part ways."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.classifiers.forms import Folds, Form, Linear, Trees
from recourse_assets.classifiers.links import Affine, Exp, Interpolate, Link
from recourse_assets.decision.approval import Decision
from recourse_assets.search.exact import records
from recourse_assets.search.exact.forests import forest_of
from recourse_assets.search.exact.leaves import LeafMasks, leaf_masks
from recourse_assets.search.exact.records import AXIS, CUT, STAGE, Forest, Model

_masks_of: WeakKeyDictionary[Form, LeafMasks] = WeakKeyDictionary()
_forest_of: WeakKeyDictionary[Form, Forest] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Prepared:
    model: Model
    form: Form

    @cached_property
    def forest(self) -> Forest:
        """Only hard people need it."""
        if self.form not in _forest_of:
            _forest_of[self.form] = forest_of(_joined(_members(self.form)), self.model)
        return _forest_of[self.form]


def prepare(decision: Decision) -> Prepared:
    scorer, data, program = decision.scorer, decision.data.with_derived, decision.for_plans
    form, inputs = scorer.form, list(data.features.values())
    assert form is not None
    folds = form.members if isinstance(form, Folds) else ()
    members = _members(form)

    axes = np.zeros(len(inputs), dtype=AXIS)
    columns = data.reference.columns
    axes["span"] = [columns[name].high - columns[name].low or 1 for name in data.features]
    axes["levels"] = [feature.has_levels for feature in inputs]
    axes["unordered"] = [feature.kind == "category" for feature in inputs]
    axes["register"] = program.values
    axes["direct"][: program.features] = (axes["register"] == range(len(axes)))[: program.features]
    computed = np.flatnonzero(~axes["direct"] & form.in_use())
    conditions = np.array([*program.constraints, *program.policy], dtype=np.int64)
    needed = [*axes["register"][computed].tolist(), *conditions.tolist(), program.cutoff]
    sources = np.zeros((program.program.size, program.features), dtype=bool)
    sources[needed] = program.sources(*needed)
    axes["in_formulas"][: program.features] = sources.any(axis=0)

    if isinstance(members[0], Linear):
        thresholds = [form.split_points(column) for column in range(len(inputs))]
        parts = _terms(members, thresholds, axes["levels"], bool(folds)) | _NO_TREES
    else:
        masks = _masks_of[form] = _masks_of.get(form) or leaf_masks(_joined(members), inputs)
        thresholds, axes["cut"] = masks.thresholds, masks.first_cuts
        parts = _leaves(members, masks) | _NO_TERMS
    counts = np.array([len(points) for points in thresholds])
    axes["threshold"] = np.cumsum(counts) - counts
    axes["cells"] = np.where(axes["levels"], [len(each.levels) for each in inputs], counts + 1)
    code = program.program.code_for(axes["register"].tolist() + needed if folds else needed)
    model = Model(
        axes=axes,
        thresholds=np.concatenate(thresholds),
        folds=len(folds),
        margin_error=float(scorer.margin_error),
        score_error=float(scorer.score_error),
        computes=bool(len(code) or len(computed) or len(conditions) or folds or sources.any()),
        code=code,
        registers=program.program.registers(),
        computed=computed,
        conditions=conditions,
        cutoff=program.cutoff,
        sources=sources,
        **_stages([scorer.link, *(link for _, link in folds)]),
        **parts,
    )
    return Prepared(model, form)


def _members(form: Form) -> list[Any]:
    return [member for member, _ in form.members] if isinstance(form, Folds) else [form]


_NO_INTS = np.empty(0, dtype=np.int64)
_NO_TERMS = {
    "slopes": np.empty((0, 0)),
    "cell_terms": np.empty((0, 0, 0)),
    "blank_terms": np.empty((0, 0)),
}
_NO_TREES = {
    "first_trees": _NO_INTS,
    "first_leaves": _NO_INTS,
    "leaf_values": np.empty(0),
    "cuts": np.empty(0, dtype=CUT),
    "masks": _NO_INTS.reshape(0, 0),
    "excluded": _NO_INTS,
}


def _terms(
    members: Sequence[Linear], thresholds: list[Floats], has_levels: Mask, deviations: bool
) -> dict[str, Any]:
    """The members' mean and, if wanted, each one's deviation from it, over their common cells."""
    width = max(members[0].cell_terms.shape[1], 1 + max(map(len, thresholds)))
    cell_terms = np.zeros((len(members), len(thresholds), width))
    for terms, member in zip(cell_terms, members, strict=True):
        for column, points in enumerate(thresholds):
            cells = np.searchsorted(member.thresholds[column], np.r_[points, np.inf])
            own = member.cell_terms[column, slice(None) if has_levels[column] else cells]
            terms[column, : len(own)] = own

    def rows(values: Any) -> Floats:
        mean = np.mean(values, axis=0, keepdims=True)
        return np.concatenate([mean, values - mean]) if deviations else mean

    return {
        "bases": rows([member.base for member in members]),
        "slopes": rows([member.slope * ~has_levels for member in members]),
        "cell_terms": rows(cell_terms),
        "blank_terms": rows([member.blank_terms for member in members]),
    }


def _leaves(members: Sequence[Trees], masks: LeafMasks) -> dict[str, Any]:
    return {
        "bases": np.array([member.base for member in members], dtype=float),
        "first_trees": np.cumsum([0, *(len(member.roots) for member in members)]),
        "first_leaves": masks.first_leaves,
        "leaf_values": masks.leaf_values,
        "cuts": masks.cuts,
        "masks": masks.masks,
        "excluded": masks.excluded,
    }


def _joined(members: Sequence[Trees]) -> Trees:
    """All their trees, in one numbering of the nodes."""
    shifts = np.cumsum([0, *(len(member.feature) for member in members)])
    arrays = {}
    for name in {field.name for field in fields(Trees)} - {"base", "has_levels"}:
        parts = [getattr(member, name) for member in members]
        if name in ("roots", "left", "right"):
            parts = [part + shift for part, shift in zip(parts, shifts, strict=False)]
        arrays[name] = np.concatenate(parts)
    return Trees(base=0.0, has_levels=members[0].has_levels, **arrays)


def _stages(links: Sequence[Link]) -> dict[str, Any]:
    rows, knots = [], np.empty((2, 0))
    for stage in (stage for link in links for stage in link.stages):
        first = knots.shape[1]
        if isinstance(stage, Interpolate):
            knots = np.hstack([knots, [stage.x, stage.y]])
            rows.append((records.INTERPOLATE, 1.0, 0.0, first, knots.shape[1]))
        elif isinstance(stage, Affine):
            rows.append((records.AFFINE, stage.scale, stage.shift, first, first))
        elif isinstance(stage, Exp):
            rows.append((records.EXP, stage.sign, 0.0, first, first))
        else:
            rows.append((records.LOGISTIC, 1.0, 0.0, first, first))
    first_stages = np.cumsum([0, *(len(link.stages) for link in links)])
    return {"stages": np.array(rows, dtype=STAGE), "first_stages": first_stages, "knots": knots}
