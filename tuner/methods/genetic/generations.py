"""Breed children, race them against the elite, and keep the best.

Nothing here depends on the budget or on timing. So stored runs replay it exactly, and a larger
budget only carries the same search further.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from math import ceil, isfinite
from random import Random

from tuner.methods.genetic.breeder import Breeder
from tuner.methods.genetic.merit import Merit, merits_of
from tuner.methods.genetic.types import Generation
from tuner.methods.protocol import Exit, Setup
from tuner.runs import RunLog
from tuner.stats.generalization import win_by_interval

ELITE = 4
EARLY_TAUS = (0.6, 0.8, 0.9)  # on the way to the scenario's
FIRST_STAGE_STEPS = 3
FRESH_STEPS = 4  # in each generation, or one for each subdomain if that is more
MORE_CHILDREN = 6  # in each generation, up to the population; small budgets get several too
HOPELESS = 0.1  # a probability of win, against the baseline or the elite, that ends a child's race
RUNNERS_UP = 8  # of a generation's dropped children, these many are parents of the next

Stage = tuple[Sequence[int], list[int]]  # steps, and the candidates to run on each


class Generations:
    """The search itself. Whoever takes its `stages` adds their runs to `runs`."""

    def __init__(self, setup: Setup) -> None:
        assert setup.baseline is not None and setup.formulas
        self._setup, self._search = setup, setup.formulas
        self._candidates, self._evolution = self._search.candidates, self._search.evolution
        self._taus = [*(tau for tau in EARLY_TAUS if tau < self._search.tau), self._search.tau]
        self._draw = Random(setup.seed)
        self.baseline = setup.baseline
        self.runs = RunLog()
        self.breeder = Breeder(self._candidates, self._evolution, self._draw)
        self.tau = self._taus[0]
        self.steps = 0  # the elite and the baseline have run on all of these
        self.elite: dict[int, Merit] = {}  # best first; those that miss tau still breed
        self.barred: set[int] = set()
        self.exits: dict[int, Exit] = {}
        self.history: list[Generation] = []

    def kept(self) -> list[int]:
        """The elite whose probability of win passes tau in every subdomain."""
        return [c for c, merit in self.elite.items() if self._passes(merit) and self._may_run(c)]

    def stages(self) -> Iterator[Stage]:
        """Each stage's costs must be in `runs` before the next is taken."""
        given = [c for c in range(len(self._candidates)) if c != self.baseline]
        runners_up: list[int] = []
        for number in count(1):
            yield from self._test_elite_afresh(number)
            parents = [*filter(self._may_run, (*self.elite, *runners_up))]
            parents.insert(len(self.kept()), self.baseline)
            brood = min(MORE_CHILDREN * (number + 1), self._evolution.population)
            children, given = given + self.breeder.breed(parents, brood), []
            if not children:
                return
            dropped: list[int] = []
            yield from self._race(children, dropped)
            runners_up = self._short_runners_up(dropped[::-1])
            self._note_generation()

    def _test_elite_afresh(self, generation: int) -> Iterator[Stage]:
        """An elite that was only lucky is found out on instances that it was not chosen on."""
        steps = (generation + 1) * max(FRESH_STEPS, self._search.subdomains)
        steps = min(steps, self._setup.steps or steps)
        yield range(self.steps, steps), [self.baseline, *filter(self._may_run, self.elite)]
        self.steps = steps
        self._choose_elite([])

    def _race(self, children: list[int], dropped: list[int]) -> Iterator[Stage]:
        """Halve the children and double their steps, until they have run on all of the elite's."""
        order, seen = self._shuffled_steps(), 0
        while children and seen < len(order):
            steps = order[: max(2 * seen, FIRST_STAGE_STEPS)]
            yield steps[seen:], children
            seen = len(steps)
            children = self._without_equals([*filter(self._may_run, children)], steps)
            if seen < len(order):
                children = self._better_half(children, steps, dropped)
        self._choose_elite(children)

    def _shuffled_steps(self) -> list[int]:
        """Subdomains take turns. A new order each time, so that no instance decides who goes on."""
        turns: dict[str, Iterator[int]] = defaultdict(count)
        steps = self._draw.sample(range(self.steps), self.steps)
        return sorted(steps, key=lambda step: next(turns[self._search.subdomain_of(step)]))

    def _without_equals(self, children: list[int], steps: list[int]) -> list[int]:
        """Of formulas with the same costs everywhere, such as x and 2 * x, the shortest goes on."""
        firsts = {self._costs(self.baseline, steps): self.baseline}
        for candidate in sorted([*self.elite, *children], key=self.breeder.size):
            costs = self._costs(candidate, steps)
            first = firsts.setdefault(costs, candidate)
            if candidate in children and not any(map(isfinite, costs)):
                self.exits[candidate] = Exit("only_failed")
            elif candidate in children and first != candidate:
                self.exits[candidate] = Exit("same_costs", (self._candidates.ids[first],))
        return [child for child in children if child not in self.exits]

    def _better_half(self, children: list[int], steps: list[int], dropped: list[int]) -> list[int]:
        rivals = self.kept()[ELITE - 1 :]  # the one to beat, once all places are taken
        merits = self._merits([*children, *rivals], steps, HOPELESS)
        ranked = sorted(children, key=lambda child: self._worth(child, merits[child]), reverse=True)
        staying = [
            child
            for child in ranked[: ceil(len(ranked) / 2)]
            if all(
                (win_by_interval(merits[child].gains - merits[rival].gains) or 0) > HOPELESS
                for rival in rivals
            )
        ]
        for child in reversed(ranked):
            if child not in staying:
                self.exits[child] = Exit("behind", (str(len(steps)),))
                dropped.append(child)
        return staying

    def _short_runners_up(self, best_first: list[int]) -> list[int]:
        """Those that few better ones match in shortness. They keep the parents varied."""
        sizes = [self.breeder.size(child) for child in best_first]
        outdone = [sum(size <= own for size in sizes[:place]) for place, own in enumerate(sizes)]
        places = sorted(range(len(sizes)), key=outdone.__getitem__)
        return [best_first[place] for place in places[:RUNNERS_UP]]

    def _choose_elite(self, finishers: list[int]) -> None:
        """One of each shape, or variants of the leader's constants would take every place."""
        steps = range(self.steps)
        merits = self._merits([*filter(self._may_run, self.elite), *finishers], steps)
        self._adjust_tau([merit.p_win for merit in merits.values()])
        worths = {c: (self._passes(merit), self._worth(c, merit)) for c, merit in merits.items()}
        taken: set[Hashable] = set()
        self.elite = {}
        for candidate in sorted(merits, key=worths.__getitem__, reverse=True):
            traits = {self.breeder.shape(candidate), self._costs(candidate, steps)}
            if len(self.elite) < ELITE and taken.isdisjoint(traits):
                self.elite[candidate] = merits[candidate]
                taken |= traits
            else:
                self.exits[candidate] = Exit("not_elite", (str(self.steps),))

    def _adjust_tau(self, chances: list[float]) -> None:
        """It rises once half of an elite pass the next level, and falls back if none passes."""
        for level in self._taus:
            if level > self.tau and 2 * sum(chance > level for chance in chances) >= ELITE:
                self.tau = level
        if not any(chance > self.tau for chance in chances):
            passed = [level for level in self._taus if level < max(chances, default=0)]
            self.tau = max(passed, default=self._taus[0])

    def _note_generation(self) -> None:
        kept = self.kept()
        leader, gain = (kept[0], self.elite[kept[0]].mean_gain) if kept else (self.baseline, 0.0)
        ids = self._candidates.ids
        self.history.append(
            Generation(len(ids), self.steps, self.tau, len(kept), ids[leader], gain)
        )

    def _costs(self, candidate: int, steps: Sequence[int]) -> tuple[float, ...]:
        return tuple(self.runs.table().matrix([candidate], steps)[0].tolist())

    def _merits(
        self, candidates: list[int], steps: Sequence[int], loses_below: float = 0.5
    ) -> dict[int, Merit]:
        costs = self.runs.table().matrix([self.baseline, *candidates], steps)
        merits = merits_of(costs, [*map(self._search.subdomain_of, steps)], loses_below)
        return dict(zip(candidates, merits, strict=True))

    def _worth(self, candidate: int, merit: Merit) -> tuple[bool, float]:
        """No gain elsewhere makes up for losing in a subdomain. Each symbol costs a share."""
        gain = merit.worst_gain if merit.loses else merit.mean_gain
        discount = (1 - self._evolution.parsimony) ** self.breeder.size(candidate)
        return not merit.loses, gain * discount if gain > 0 else gain / discount

    def _passes(self, merit: Merit) -> bool:
        return merit.p_win > self.tau

    def _may_run(self, candidate: int) -> bool:
        return candidate not in self.barred
