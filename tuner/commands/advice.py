"""What to use after a race: the winner, or the baseline."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from tuner.commands.disasters import wary_of_disasters
from tuner.commands.flags import as_flags, left_out
from tuner.commands.judgement import (
    Judgement,
    allowed_risk,
    broken_constraints,
    contradictions,
    judge,
)
from tuner.engine.live import LiveRace
from tuner.engine.phase import PhaseRuns, highest_effort, repeats_exactly
from tuner.journal.records import Step
from tuner.methods.protocol import Exit
from tuner.report import words
from tuner.results.advice import from_comparison, from_validation
from tuner.results.types import Advice, AdviceReason, Basis, Use, Validation


def judge_again(
    tuning: PhaseRuns,
    runs: PhaseRuns,
    pair: tuple[int, int],
    positions: Sequence[int],
    risk: float,
    basis: Basis,
) -> Judgement:
    """Runs that had a part in choosing the winner must allow for all that it was chosen from."""
    shared = risk
    if basis == "tuning" and positions:
        met: defaultdict[str, set[str]] = defaultdict(set)
        for step in tuning.steps.values():
            met[step.instance].update(step.runs)
        baseline = {runs.candidates.ids[pair[1]]}
        rivals = sum(len(met[runs.steps[position].instance] - baseline) for position in positions)
        shared /= max(rivals / len(positions), 1)
    judgement = judge(runs, *pair, positions, shared, tuning)
    may_be_exact = basis == "tuning" and judgement.verdict == "unproven"
    if judgement.verdict != "wins" and not may_be_exact:
        return judgement
    return wary_of_disasters(judgement, tuning, runs, pair, positions, risk)


def advise_on_own_runs(race: LiveRace, winner: int, steps: int) -> Advice:
    """For a race whose budget pays for no final. It compared its survivors on so many `steps`."""
    assert race.baseline is not None
    runs, pair = race.runs, (winner, race.baseline)
    shared = runs.table().first_steps(steps)
    shared = shared[shared.candidates == race.baseline].steps.tolist()
    positions = [p for p in shared if runs.steps[p].effort == highest_effort(runs.scenario)]
    judgement = judge_again(runs, runs, pair, positions, allowed_risk(runs.scenario), "tuning")
    return advise(race, runs, pair, positions, judgement, "tuning")


def advise(
    race: LiveRace,
    runs: PhaseRuns,
    pair: tuple[int, int],
    positions: Sequence[int],
    judgement: Judgement,
    basis: Basis,
    doubt: AdviceReason | None = None,
) -> Advice:
    """`pair` has the winner's and the baseline's numbers in `runs`, which were judged."""
    scenario, steps = runs.scenario, [runs.steps[position] for position in positions]
    ours, theirs = (runs.candidates.ids[number] for number in pair)
    advice = from_judgement(judgement, runs, positions, basis)
    is_exact = repeats_exactly(scenario) and advice.instances == len(scenario.instances)
    if is_exact and advice.reason in ("unproven", "too_few_runs", "may_be_luck"):
        advice = _exactly(advice, runs, pair, positions)
    if broken_constraints(scenario, steps, ours, theirs):
        advice = replace(advice, use="undecided", reason="breaks_constraint")
    elif contradictions(steps, ours, theirs):
        advice = replace(advice, use="baseline", reason="contradicts")
    elif doubt:
        advice = replace(advice, use="undecided", reason=doubt)
    advice = _unless_ruled_out(
        advice, race, steps, "undecided" if judgement.fails_more else "winner"
    )
    return about(advice, runs, pair[0])


def from_judgement(
    judgement: Judgement, runs: PhaseRuns, positions: Sequence[int], basis: Basis
) -> Advice:
    advice = from_comparison(judgement.verdict, judgement.comparison, judgement.fails_more, basis)
    if judgement.disasters and not judgement.fails_more:
        advice.reason = "rare_disasters"
    return replace(advice, instances=len({runs.steps[p].instance for p in positions}))


def advise_on_tests(tuning: PhaseRuns, candidate: int, validation: Validation) -> Advice:
    return about(from_validation(validation), tuning, candidate)


def advise_on_tested_winner(race: LiveRace, winner: int, validation: Validation) -> Advice:
    """One that is not accepted is never advised, but nor is a baseline that could not have won."""
    return _unless_ruled_out(advise_on_tests(race.runs, winner, validation), race, [], "undecided")


def about(advice: Advice, runs: PhaseRuns, candidate: int) -> Advice:
    """With what it takes to put it into words."""
    scenario, baseline = runs.scenario, runs.scenario.baseline
    is_defaults = baseline is not None and baseline.items() <= scenario.space.defaults.items()
    return replace(
        advice,
        candidate=runs.candidates.ids[candidate],
        flags=as_flags(scenario, runs.candidates.candidates[candidate]),
        left_out=left_out(scenario, runs.candidates.candidates[candidate]),
        baseline_is_defaults=is_defaults and not scenario.solver.table,
    )


def _exactly(
    advice: Advice, runs: PhaseRuns, pair: tuple[int, int], positions: Sequence[int]
) -> Advice:
    """Both have run on all instances, and would give the same again: there is nothing to estimate.

    The race looked for the best on just these, so a winner must also be worse on none of them.
    """
    if not (found := advice.comparison):
        return advice
    ours, theirs = runs.table().matrix(list(pair), positions)
    loss = runs.scoring.shown_sign * found.difference
    if not loss or (loss < 0 and (ours > theirs).any()):
        return advice
    return replace(
        advice,
        use="winner" if loss < 0 else "baseline",
        reason="better_on_all" if loss < 0 else "worse",
        interval=None if found.ratio is None else [found.ratio] * 2,
        difference_interval=[found.difference] * 2,
    )


def _unless_ruled_out(advice: Advice, race: LiveRace, later: list[Step], instead: Use) -> Advice:
    """A baseline that could not have won is nothing to keep, however low its cost."""
    assert race.baseline is not None
    id, exit = race.runs.candidates.ids[race.baseline], race.barred.get(race.baseline)
    steps = [*race.runs.steps.values(), *later]
    if not exit and (broken := broken_constraints(race.runs.scenario, steps, id, id)):
        exit = Exit("constraint", (broken[0],))
    if not exit or advice.use == "winner":
        return advice
    advice = replace(advice, ruled_out=words.exit_reason(exit))
    is_disputed = advice.reason == "contradicts" and exit.reason != "wrong_answer"
    if is_disputed or advice.reason == "breaks_constraint":
        return replace(advice, use="undecided", reason="neither")
    return replace(advice, use=instead, reason="baseline_ruled_out")
