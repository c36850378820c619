"""The exact search, spread over threads and checked with the classifier itself.

The kernels add up margins in float64 and most libraries in float32, so the two may disagree about
a point that lies on the cutoff. The first pass gives such points the benefit of the doubt, so it
can miss no plan. If the classifier then refuses its answer, a second pass finds the cheapest point
beyond doubt, lists the doubtful ones that cost less, and lets the classifier choose.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from threading import Event

import numpy as np

from recourse_assets.costs.base import AdditiveCost
from recourse_assets.decision.approval import Aim, Decision
from recourse_assets.decision.limits import limits_of
from recourse_assets.search.exact.driving import Allowance, Goal, compile_kernels, search_menu
from recourse_assets.search.exact.menus import build_menu, menu_width
from recourse_assets.search.exact.preparing import Prepared, prepare
from recourse_assets.search.exact.records import Menu, Shortlist
from recourse_assets.search.tasks import Found, Task, Tick

DOUBTFUL_POINTS = 512
LEAVES_FOR_ONE_PASS = 2**16
"""With so many, listing doubtful points costs less than the risk of searching twice."""
MENU_ENTRIES = 2**19
"""People times options that a thread prices at once."""
CHUNKS_A_THREAD = 4
LISTED_POINTS = 2**17


@dataclass(frozen=True, eq=False)
class ExactSearcher:
    decision: Decision
    cost: AdditiveCost
    threads: int

    def cheapest(self, task: Task, aim: Aim, tick: Tick | None = None) -> Found:
        found, doubted = Found.nothing(*task.start.shape), np.arange(len(task))
        if len(self._prepared.model.leaf_values) < LEAVES_FOR_ONE_PASS:
            listed, tick = self._search(task, Goal(aim), tick), None
            found = self._checked(task, listed, aim)
            doubted = np.flatnonzero(np.isfinite(listed.prices[:, 0]) & ~found.has_plan)
        size = LISTED_POINTS // DOUBTFUL_POINTS
        for first in range(0, len(doubted), size):
            rows = doubted[first : first + size]
            listed = self._search(task[rows], Goal(aim, DOUBTFUL_POINTS), tick)
            found[rows] = self._checked(task[rows], listed, aim)
        return found

    def highest(self, task: Task) -> Found:
        listed = self._search(task, Goal(None))
        found = self._checked(task, listed, Aim(margin=-np.inf))
        found.proven[:] = np.isinf(listed.floor)
        return found

    def compile(self) -> None:
        """Make the kernels ready, also those that only a hard person needs."""
        data = self.decision.data
        blanks = np.full((1, len(data.features)), np.nan)
        compile_kernels(self._prepared, self._menu(Task.of(blanks, limits_of(data, 1))))

    @cached_property
    def _prepared(self) -> Prepared:
        return prepare(self.decision)

    def _menu(self, task: Task) -> Menu:
        """A chunk's is dropped with the chunk; a lone person's serves their every search."""
        if self not in task.prepared:
            scorer, data = self.decision.scorer, self.decision.data
            task.prepared[self] = build_menu(scorer, self._prepared.model, data, self.cost, task)
        menu: Menu = task.prepared[self]
        return menu

    def _search(self, task: Task, goal: Goal, tick: Tick | None = None) -> Shortlist:
        model, data, stop = self._prepared.model, self.decision.data, Event()
        allowance = Allowance.of(data.config.plans, goal)
        share = ceil(len(task) / (1 if self.threads == 1 else CHUNKS_A_THREAD * self.threads))
        width = menu_width(model, data, task) if share > 1 else 0
        size = max(1, min(share, MENU_ENTRIES // (1 + width)))

        def search_chunk(first: int) -> Shortlist:
            part = task[first : first + size]
            return search_menu(self._prepared, self._menu(part), goal, allowance, part.ledger, stop)

        chunks = []
        with ThreadPoolExecutor(self.threads) as pool, ExitStack() as leaving:
            # After Ctrl-C or an error, the pool must not wait for whole chunks to finish.
            leaving.callback(stop.set)
            leaving.callback(pool.shutdown, wait=False, cancel_futures=True)
            firsts = range(0, len(task), size)
            alone = min(self.threads, len(firsts)) == 1
            for chunk in map(search_chunk, firsts) if alone else pool.map(search_chunk, firsts):
                chunks.append(chunk)
                if tick:
                    tick(len(chunk.floor))
        return Shortlist(*map(np.concatenate, zip(*chunks, strict=True)))

    def _checked(self, task: Task, listed: Shortlist, aim: Aim) -> Found:
        """Each person's cheapest listed point that passes `aim` by the classifier's own score."""
        people, slots = np.nonzero(np.isfinite(listed.prices))
        plans = self.decision.assess_plans(
            task.start[people], listed.values[people, slots], task.limits[people]
        )
        scores = np.full(listed.prices.shape, np.nan)
        scores[people, slots] = np.where(plans.passes(aim), plans.score, np.nan)
        prices = np.where(np.isnan(scores), np.inf, listed.prices)
        best = np.arange(len(task)), prices.argmin(axis=1)
        price = prices[best]
        return Found(
            chosen=np.where(np.isfinite(price)[:, None], listed.values[best], np.nan),
            cost=np.where(np.isfinite(price), listed.costs[best], np.nan),
            score=np.where(np.isfinite(price), scores[best], np.nan),
            proven=price <= listed.floor,
            bound=listed.floor,
        )
