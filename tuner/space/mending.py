"""Moves points that break rules to legal points nearby.

In each round, one parameter of a broken clause gives way as little as it can. A point that this
does not mend takes the values of its broken clauses from a legal example.
"""

from collections.abc import Callable

import numpy as np

from tuner.space.moves import Mover, differs
from tuner.space.rules import Rules, none_of
from tuner.stats.arrays import Bools, Floats, Ints

_ROUNDS = 12
_HOLDING_ROUNDS = 3
_FEW = 8  # changes
_MOST_COMPARED = 64


class Mender:
    """`examples` is called only if needed. It gives legal points, and a legal origin last."""

    def __init__(
        self, rules: Rules, examples: Callable[[], Floats], rng: np.random.Generator
    ) -> None:
        self._rules, self._axes, self._examples, self._rng = rules, rules.axes, examples, rng

    def mended(self, wanted: Floats, rounds: int = _ROUNDS) -> Floats:
        """The points in their order, without those that could not be mended."""
        broken = self._rules.broken(wanted)
        is_legal = none_of(broken)
        if is_legal.all():
            return wanted
        mover = Mover(self._rules, self._reference(wanted[:, is_legal]), self._rng)
        marks, own = wanted.copy(), np.flatnonzero(~is_legal)
        marks[:, own], is_legal[own] = self._walk(mover, wanted[:, own], broken[:, own], rounds)
        if len(left := np.flatnonzero(~is_legal)) and self._examples().size:
            lenders = self._lenders(wanted[:, left], marks[:, is_legal])
            marks[:, left], is_legal[left] = self._borrow(wanted[:, left], broken[:, left], lenders)
        return marks[:, is_legal]

    def _reference(self, legal: Floats) -> Floats:
        """The origin, or where there is none, the marks of some legal point."""
        if not self._axes.has_origin[self._rules.named].all():
            legal = legal if legal.size else self._examples()
        first = legal[:, 0] if legal.size else np.nan
        return np.where(self._axes.has_origin, np.nan, first)

    def _walk(
        self, mover: Mover, wanted: Floats, at_first: Bools, rounds: int
    ) -> tuple[Floats, Bools]:
        """The cheapest way to mend a small change is often to undo it, which finds nothing new.

        So half of the points that break few clauses first hold one parameter, and let others
        give way. If that takes too many changes, they start again without.
        """
        marks, broken = wanted.copy(), at_first.copy()
        is_holding = self._rng.random(marks.shape[1]) < 0.5
        held = mover.suspects(marks, broken & is_holding & (broken.sum(0) <= _HOLDING_ROUNDS))
        is_going = np.ones(len(held), dtype=bool)
        # After more changes, an example is as near, and less often in a corner.
        most_changes = max(4, 2 * len(self._rules.named) // 3) + rounds - _ROUNDS
        for done in range(1, rounds + 1):
            own = np.flatnonzero(is_going & broken.any(axis=0))
            if not len(own):
                break
            has_moved = differs(marks[:, own], wanted[:, own])
            moves = mover.moves(marks[:, own], broken[:, own], held[own], has_moved)
            marks[moves.axes, own[moves.points]] = moves.marks
            has_moved[moves.axes, moves.points] = True
            broken[:, own] = self._rules.broken(marks[:, own])
            is_hopeless = (np.bincount(moves.points, minlength=len(own)) == 0) & moves.tried_all
            is_hopeless[moves.points[moves.to_come > 2 * (rounds - done)]] = True
            is_going[own] = (held[own] >= 0) | ~(is_hopeless | (has_moved.sum(0) > most_changes))
            has_failed = is_hopeless | (done == _HOLDING_ROUNDS)
            if len(failed := own[has_failed & (held[own] >= 0) & broken[:, own].any(axis=0)]):
                marks[:, failed], is_mended = self._jump(
                    wanted[:, failed], at_first[:, failed], held[failed]
                )
                broken[:, failed], held[failed] = at_first[:, failed] & ~is_mended, -1
        return marks, none_of(broken)

    def _jump(self, wanted: Floats, broken: Bools, held: Ints) -> tuple[Floats, Bools]:
        """Borrows for the held axis where that takes few changes, as around an exact product."""
        if not self._examples().size:
            return wanted, np.zeros(len(held), dtype=bool)
        weights = self._named(broken).astype(float)
        weights[held, np.arange(len(held))] = 100.0
        marks, is_legal = self._borrow(wanted, broken, self._nearest_examples(wanted, weights))
        changes = differs(marks, wanted)
        is_kept = ~changes[held, np.arange(len(held))]
        needs_others = (self._rules.is_switch[held] & is_kept) | self._axes.may_hide[held]
        most = np.where(needs_others, _FEW, _HOLDING_ROUNDS)
        is_taken = is_legal & (changes.sum(axis=0) <= most)
        return np.where(is_taken, marks, wanted), is_taken

    def _borrow(self, wanted: Floats, broken: Bools, lenders: Floats) -> tuple[Floats, Bools]:
        """Each takes more and more from its legal lender, so it ends at that one at the latest."""
        marks = wanted.copy()
        while (is_taken := self._named(broken) & differs(marks, lenders)).any():
            marks[is_taken] = lenders[is_taken]
            broken = self._rules.broken(marks)
        return marks, none_of(broken)

    def _lenders(self, wanted: Floats, legal: Floats) -> Floats:
        """A legal point that differs in only a few parameters, or else the nearest example."""
        named = self._rules.named
        known = np.hstack([self._examples()[:, -1:], legal[:, :_MOST_COMPARED]])
        counts = differs(wanted[named, :, None], known[named, None, :]).sum(axis=0)
        is_alike = counts.min(axis=1) <= min(_FEW, len(named) // 2)
        nearest = self._nearest_examples(wanted, np.ones(wanted.shape))
        return np.where(is_alike, known[:, counts.argmin(axis=1)], nearest)

    def _nearest_examples(self, wanted: Floats, weights: Floats) -> Floats:
        """By chance among those that are about as near, or far points would all meet in a few."""
        axes, examples = self._rules.named, self._examples()
        own, others = (
            np.nan_to_num(self._axes.positions(axes[:, None], marks[axes]), nan=-1.0)
            for marks in (wanted, examples)
        )
        weights = weights[axes]
        squares = weights.T @ others**2 - 2 * (weights * own).T @ others
        squares += (weights * own**2).sum(axis=0)[:, None] + 1e-9
        return examples[:, (squares * self._rng.uniform(1, 2, squares.shape)).argmin(axis=1)]

    def _named(self, broken: Bools) -> Bools:
        """For each axis and point, whether a broken clause names it."""
        return self._rules.clauses_of.fold(np.logical_or, broken, False, self._axes.all.ravel())
