"""Bounds on the means of further measures (Wah et al., section 2.2)."""

from collections import defaultdict

import numpy as np

from tuner.engine.checks.protocol import Bar, Findings
from tuner.engine.phase import PhaseRuns
from tuner.journal.records import RunRecord, Step
from tuner.methods.protocol import Exit
from tuner.runs import RunTable
from tuner.scenario.model import Constraint
from tuner.stats.means import mean_margin

FEWEST_RUNS = 3
CONFIDENCE = 0.99  # to bar a candidate before the end


def excess(constraint: Constraint, step: Step, id: str, baseline_id: str | None) -> float | None:
    """How far a run is on the wrong side of the bound; None if that is not known."""
    value, unit = _measure(step.runs.get(id), constraint.measure), 1.0
    if constraint.is_relative:
        reference = _measure(step.runs.get(baseline_id or ""), constraint.measure)
        if reference is None:
            return None
        unit = reference
    if value is None:
        return None
    return (value - constraint.bound * unit) * (1 if constraint.is_upper else -1)


def _measure(run: RunRecord | None, name: str) -> float | None:
    if run is None or run.status in ("capped", "failed"):
        return None
    clocks = {"time": run.cpu_s, "wall_time": run.wall_s}
    return (clocks | (run.detail("measures") or {})).get(name)


class ConstraintCheck:
    """Keeps each candidate's excess over each bound, step by step."""

    def __init__(self, runs: PhaseRuns, baseline: int | None) -> None:
        self._runs = runs
        self._baseline_id = None if baseline is None else runs.candidates.ids[baseline]
        self._excesses: dict[tuple[Constraint, int], dict[int, float]] = defaultdict(dict)

    def review(self, position: int, candidates: list[int]) -> Findings:
        """Bar the candidates that are clearly outside a bound."""
        step, exits = self._runs.steps[position], {}
        for constraint in self._runs.scenario.constraints:
            for candidate in candidates:
                id = self._runs.candidates.ids[candidate]
                amount = excess(constraint, step, id, self._baseline_id)
                seen = self._excesses[constraint, candidate]
                if amount is None or step.number in seen:
                    continue
                seen[step.number] = amount
                if amount > 0 and len(seen) >= FEWEST_RUNS:
                    amounts = np.array(list(seen.values()))
                    if amounts.mean() > mean_margin(amounts, CONFIDENCE):
                        exits[candidate] = Exit("constraint", (constraint.text,))
        if exits:
            yield Bar(exits)

    def excesses(self) -> list[RunTable]:
        """For each constraint, the runs with their excess in place of a cost."""
        tables = []
        for constraint in self._runs.scenario.constraints:
            cells = [
                (step, candidate, amount)
                for (of, candidate), by_step in self._excesses.items()
                for step, amount in by_step.items()
                if of is constraint
            ]
            steps, candidates, amounts = np.reshape(cells, (-1, 3)).T
            table = RunTable.of(steps.astype(np.int64), candidates.astype(np.int64), amounts)
            tables.append(RunTable.join([table]))
        return tables

    def violations(self) -> dict[int, Exit]:
        """The candidates that are outside a bound on average, however narrowly."""
        return {
            candidate: Exit("constraint", (constraint.text,))
            for constraint in self._runs.scenario.constraints
            for candidate in range(len(self._runs.candidates))
            if sum(self._excesses.get((constraint, candidate), {}).values()) > 0
        }
