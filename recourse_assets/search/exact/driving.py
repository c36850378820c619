"""The loop that drives the kernels, and decides how far and by which bound to search.

One call takes easy people one after another. It pauses at a hard one, who is then searched in
turns, between which Python can read the clock. Under trees a hard person goes over from the bit
masks to the shared bound, with a local search for better plans on the side.
"""

import time
from dataclasses import dataclass
from functools import cached_property
from threading import Event
from typing import Self

import numpy as np

from recourse_assets.compiling import compile_for
from recourse_assets.config.planning import PlanSettings
from recourse_assets.decision.approval import BARE_CUTOFF, Aim
from recourse_assets.search.exact import records
from recourse_assets.search.exact.linear_boxes import advance_linear
from recourse_assets.search.exact.local_search import Survey, descend, survey_for
from recourse_assets.search.exact.preparing import Prepared
from recourse_assets.search.exact.records import NONE, Menu, Model, Shortlist, Work
from recourse_assets.search.exact.shared_boxes import advance_shared
from recourse_assets.search.exact.sharing.records import Lists, Sharing, lists_for, sharing_for
from recourse_assets.search.exact.tree_boxes import advance_masks
from recourse_assets.search.tasks import Ledger

WORK_LIMIT = 15 * 10**8
"""For a person's first search, with no other limit. A step of work takes about a nanosecond."""
LIMITS_A_PERSON, LEAST_SHARE = 1.5, 0.02
"""A later search gets the share of its limit that the person has left of so many, or the least."""
EASY_WORK = 10**6
MANY_OPTIONS = 2000
"""The shared bound weighs every option in every box, so with more the masks get longer."""
FEW_FEATURES, LONGER_FOR_FEW = 4, 20
"""With so few to move the masks mostly win, so they get this many times EASY_WORK. A computed input
loosens the shared bound, and then one more feature still counts as few."""
WORK_A_TURN = 2 * 10**6
LOCAL_FROM, LOCAL_SHARE = 10**7, 0.1
"""The local search may add this share of the work beyond the first amount."""
WORK_A_DESCENT = 50_000
"""For the call from Python, beside what the kernel counts."""
LAST_DESCENTS = 16
LAST_WORK = 2 * 10**8
"""These two end the local search for a person who has reached a limit."""
DEPTH_A_FEATURE = 64
NO_LIMIT = 2**62


@dataclass(frozen=True)
class Goal:
    """The cheapest points that may pass `aim`, or with no aim the highest point.

    With several `slots`, the cheapest point beyond doubt and the doubtful ones that cost less.
    """

    aim: Aim | None
    slots: int = 1


@dataclass(frozen=True)
class Allowance:
    """The limits on one person's search."""

    nodes: int
    seconds: float
    work: int

    @classmethod
    def of(cls, settings: PlanSettings, goal: Goal) -> Self:
        if settings.node_limit or settings.time_limit:
            nodes = min(int(settings.node_limit or NO_LIMIT), NO_LIMIT)
            return cls(nodes, settings.time_limit or np.inf, NO_LIMIT)
        return cls(NO_LIMIT, np.inf, WORK_LIMIT if goal.aim else WORK_LIMIT // 4)

    def work_after(self, spent: float) -> int:
        """For a person whose earlier searches have taken `spent`."""
        return int(self.work * max(1 - spent / (LIMITS_A_PERSON * WORK_LIMIT), LEAST_SHARE))


def search_menu(
    prepared: Prepared, menu: Menu, goal: Goal, allowance: Allowance, ledger: Ledger, stop: Event
) -> Shortlist:
    """Search for each person in turn. Once `stop` is set the result is of no use."""
    return _Search(prepared, menu, goal, allowance, ledger, stop).run()


def compile_kernels(prepared: Prepared, menu: Menu) -> None:
    goal, nothing = Goal(BARE_CUTOFF), Allowance(0, 0, 0)
    _Search(prepared, menu, goal, nothing, Ledger.empty(0), Event()).compile()


class _Search:
    def __init__(
        self,
        prepared: Prepared,
        menu: Menu,
        goal: Goal,
        allowance: Allowance,
        ledger: Ledger,
        stop: Event,
    ) -> None:
        self.prepared, self.allowance, self.ledger, self.stop = prepared, allowance, ledger, stop
        self.model, self.work = prepared.model, _workspace(prepared.model, menu, goal)
        self.found, self.state = _empty_shortlist(menu, goal), self.work.state[0]
        self.arguments = self.model, menu, self.work, self.found
        has_trees = len(self.model.first_leaves) > 0
        self.advance_plainly = advance_masks if has_trees else advance_linear
        self.walks_trees = has_trees and goal.aim is not None

    def run(self) -> Shortlist:
        state, people = self.state, len(self.found.nodes)
        while state["person"] < people and not self.stop.is_set():
            state["pause_person"], state["pause_nodes"] = people, self.allowance.nodes
            state["pause_spent"] = min(EASY_WORK, self.allowance.work_after(np.inf))
            self.advance_plainly(*self.arguments)
            if state["person"] < people:
                self._persevere(int(state["person"]))
        return self.found

    def compile(self) -> None:
        compile_for(self.advance_plainly, *self.arguments)
        if self.walks_trees:
            compile_for(advance_shared, *self.arguments, self.prepared.forest, *self._lists)
            compile_for(descend, *self.arguments, self.prepared.forest, self._survey, 0)

    def _persevere(self, person: int) -> None:
        state, seconds = self.state, self.allowance.seconds
        if seconds < np.inf:
            self.compile()  # before the clock starts
        deadline = time.monotonic() + seconds
        limit, spent = self.allowance.work_after(self.ledger.spent(person)), 0
        state["pause_person"], local_work, is_sharing = person + 1, 0, False
        sharing_from = NO_LIMIT
        if self.walks_trees:
            self._survey.draws[0] = 1
            sharing_from = self._work_for_masks()
        while self._may_go_on(person, limit, deadline):
            spent = int(state["spent"])  # The kernel clears it when the person is done.
            state["pause_spent"] = min(spent + WORK_A_TURN, limit)
            if is_sharing != (spent >= sharing_from):
                is_sharing, state["depth"] = not is_sharing, NONE
            if self.walks_trees and local_work < LOCAL_SHARE * (spent - LOCAL_FROM):
                local_work += WORK_A_DESCENT + self._descend(LAST_WORK)
            elif not is_sharing:
                self.advance_plainly(*self.arguments)
            elif not advance_shared(*self.arguments, self.prepared.forest, *self._lists):
                sharing_from = NO_LIMIT
        if state["person"] == person:
            spent = int(state["spent"])
            local_work += self._improve(min(LAST_WORK, limit))
            self._give_up(person)
        self.ledger.charge(person, spent + local_work)

    def _work_for_masks(self) -> int:
        notes = self.work.notes
        movable = np.count_nonzero(notes["last"] > notes["first"])
        are_few = movable <= FEW_FEATURES + (len(self.model.computed) > 0)
        return int(EASY_WORK * max(notes["last"][-1] / MANY_OPTIONS, LONGER_FOR_FEW * are_few))

    def _may_go_on(self, person: int, limit: int, deadline: float) -> bool:
        state = self.state
        return (
            state["person"] == person
            and state["spent"] < limit
            and self.found.nodes[person] < self.allowance.nodes
            and state["depth"] + 1 < len(self.work.boxes)
            and time.monotonic() < deadline
            and not self.stop.is_set()
        )

    def _improve(self, limit: int) -> int:
        """The last local search. Returns the work."""
        spent = 0
        for _ in range(LAST_DESCENTS * self.walks_trees):
            if spent < limit and not self.stop.is_set():
                spent += self._descend(limit - spent)
        return spent

    def _give_up(self, person: int) -> None:
        """Note what no plan can cost less than, and go on to the next person."""
        state = self.state
        least, boxes = state["cleared"], self.work.boxes[: state["depth"] + 1]
        if len(boxes):
            corners = np.clip(self.work.notes["home"], boxes["first"], boxes["last"])
            least_open = self.work.options["price"][corners].sum(axis=1).min()
            least = max(least, min(least_open, state["cap"]))
        if least < state["to_beat"]:
            self.found.floor[person] = min(self.found.floor[person], least)
        state["person"], state["depth"], state["spent"] = person + 1, NONE, 0

    def _descend(self, limit: int) -> int:
        return descend(*self.arguments, self.prepared.forest, self._survey, limit)

    @cached_property
    def _lists(self) -> tuple[Lists, Sharing]:
        lists = lists_for(self.model, self.prepared.forest, self.work)
        return lists, sharing_for(self.model, self.prepared.forest, self.work, lists)

    @cached_property
    def _survey(self) -> Survey:
        return survey_for(self.model, self.prepared.forest)


def _empty_shortlist(menu: Menu, goal: Goal) -> Shortlist:
    people, features = menu.places.shape
    return Shortlist(
        values=np.full((people, goal.slots, features), np.nan),
        costs=np.full((people, goal.slots), np.nan),
        prices=np.full((people, goal.slots), np.inf),
        floor=np.full(people, np.inf),
        nodes=np.zeros(people, dtype=np.int64),
    )


def _workspace(model: Model, menu: Menu, goal: Goal) -> Work:
    features, words = menu.places.shape[1], model.masks.shape[1]
    depth = DEPTH_A_FEATURE * (features + 1)
    work = Work(
        state=np.zeros(1, dtype=records.STATE),
        options=np.empty(len(menu.cells) + features, dtype=records.OPTION),
        notes=np.zeros(features, dtype=records.NOTE),
        boxes=np.empty((depth, features), dtype=records.RUN),
        reachable=np.empty((depth, words), dtype=np.int64),
        points=np.empty((3, features), dtype=records.RUN),
        registers=np.stack([model.registers] * 2),
        ranges=np.empty((len(model.bases), 2)),
        losses=np.empty(len(model.leaf_values)),
        spare_masks=np.empty((2, words), dtype=np.int64),
    )
    state = work.state[0]
    state["depth"], state["climbing"], state["doubting"] = NONE, goal.aim is None, goal.slots > 1
    state["aim"], state["certain"] = np.nan, np.inf
    if goal.aim:
        state["tier"], state["safety"] = goal.aim.tier, goal.aim.margin
    return work
