"""What the commands find, as facts. `report/words.py` has their words.

Field names are the keys of the JSON that is printed and stored: add to them, with a default,
but never rename one.
"""

from typing import Any, Literal

import numpy as np
from msgspec import Struct, to_builtins

from tuner.methods import protocol
from tuner.methods.genetic.types import Generation
from tuner.results.scoring import Scoring
from tuner.space.parameter import Range

RESULT_FORMAT, DETAILS_FORMAT = 1, 2
StopReason = protocol.StopReason | Literal["interrupted", "all_failed", "all_barred", "running"]
Verdict = Literal["wins", "loses", "unproven"]
Use = Literal["winner", "baseline", "undecided"]
Basis = Literal["test", "unseen", "fresh", "tuning"]
AdviceReason = (
    Literal["better", "better_on_all", "baseline_won", "worse", "worse_in_part"]
    | Literal["unproven", "may_be_luck", "too_few_runs"]
    | Literal["rare_disasters", "cut_short", "missed_instances"]
    | Literal["fails_more", "breaks_constraint", "contradicts", "baseline_ruled_out", "neither"]
    | Literal["no_baseline", "no_winner", "unfinished"]
)


class Facts(Struct, omit_defaults=True):
    """The base of all result types. A field that has its default is left out of the JSON."""


def as_json(facts: Facts) -> dict[str, Any]:
    """NumPy's numbers become Python's, and a parameter's `Value` its text."""
    return to_builtins(facts, enc_hook=lambda x: x.item() if isinstance(x, np.generic) else str(x))


class _Settings(Facts, kw_only=True):
    changes: dict[str, Any] | None = None  # from the baseline; a value of None is not passed


class NamedCandidate(_Settings):
    id: str
    parameters: dict[str, Any]
    as_typed: dict[str, str]
    is_baseline: bool


class Survivor(NamedCandidate):
    mean_cost: float | None
    runs: int
    failures: int
    capped: int
    shared_runs: int  # with the winner, on which it is `behind`
    behind: float | None
    behind_margin: float | None
    chance_best: float | None = None
    quantile_cost: float | None = None


class BestMean(NamedCandidate):
    """A candidate with a better mean than the winner, whom ranks or a quantile chose."""

    mean_cost: float


class CostKind(Facts):
    is_time: bool
    maximised: bool
    relative_to_best_known: bool
    quantile: float | None


class Allowance(Facts):
    """One kind of budget. Without a limit, only `used` is known."""

    limit: int | float | None
    used: int | float
    left: int | float | None


class Spending(Facts):
    runs: Allowance
    solver_time_s: Allowance
    wall_time_s: Allowance


class FailedRun(Facts):
    candidate: str
    instance: str
    reason: str | None
    command: str | None
    log: str | None


class FailurePattern(Facts):
    settings: list[str]
    failed: int
    runs: int
    example: FailedRun


class Failures(Facts):
    failed: int
    memout: int
    timeout: int
    capped: int
    rate: float
    runs: int
    example: FailedRun | None
    patterns: list[FailurePattern]
    broken_instances: list[str] = []  # nothing worked there, not even what works elsewhere


class FirstFailure(Facts):
    command: str | None
    reason: str | None
    output: str | None


class WrongAnswer(Facts):
    candidate: str
    instance: str
    answer: str
    others: str


class CostComparison(Facts):
    """A candidate's tuned statistic against the baseline's. An unbounded end is None."""

    instances: int
    cost: float
    baseline_cost: float
    difference: float
    difference_interval: list[float | None]
    ratio: float | None
    ratio_interval: list[float | None] | None
    level: float  # of the intervals
    p_better: float
    p_worse: float
    priced_failures: int  # runs without a cost, which were given one
    where_both_ran: list[float] | None = None  # the two statistics without those instances
    is_weighted: bool = False  # whether some instances count more, for their subdomains


class SubdomainTest(Facts):
    """A candidate against the baseline, on one subdomain's test instances."""

    instances: int
    symmetric_improvement: float | None
    interval: list[float] | None
    p_win: float | None
    p_win_bayes: float | None
    mean_mle: float | None
    one_distribution: bool | None
    lilliefors: dict[str, float] | None
    measure: Literal["ratio", "difference"]
    contradictions: list[str]
    broken_constraints: list[str]
    failures: int
    mean_cost: float | None
    baseline_failures: int
    baseline_mean_cost: float | None
    by_instance: dict[str, list[float | None]]  # the cost, the baseline's cost and the gain
    verdict: Verdict
    quantile_cost: float | None = None
    baseline_quantile_cost: float | None = None
    comparison: CostComparison | None = None
    fails_more: bool = False
    both_failed: list[str] = []
    retries: int = 0  # runs that worked only at the second try
    baseline_retries: int = 0
    crashed_on: list[str] = []  # where the baseline gave a result
    timeouts: int = 0  # where the other side gave a result
    baseline_timeouts: int = 0


class Validation(Facts):
    """The fields with a default are missing from results of earlier releases."""

    accepted: bool
    candidate: NamedCandidate
    baseline: NamedCandidate
    tau: float
    decided_by: str
    confidence: float
    runs: int
    subdomains: dict[str, SubdomainTest]
    could_merge: list[list[str]]
    verdict: Verdict | None = None
    cost: CostKind | None = None
    comparison: CostComparison | None = None  # over all subdomains
    fails_more: bool = False
    tried: int | None = None  # the candidates that `tau` allows for
    disasters: int = 0  # of like candidates in the race, if they could undo the gain


class Advice(Facts, omit_defaults=False):
    """What to use. The figures are the `candidate`'s against the baseline's."""

    use: Use
    ratio: float | None
    interval: list[float | None] | None
    difference: float | None
    difference_interval: list[float | None] | None
    runs: int  # of each side
    reason: AdviceReason
    basis: Basis | None = None  # which runs they are
    instances: int = 0
    comparison: CostComparison | None = None
    candidate: str = ""  # the winner's id, unless the baseline has taken its place
    flags: list[str] = []  # its changes, as the solver gets them
    left_out: list[str] = []  # what the baseline passes and it does not
    ruled_out: str = ""  # why the baseline cannot be kept, for people
    baseline_is_defaults: bool = False


class Specialist(Facts):
    """The winner of one subdomain's own race."""

    winner: Survivor | None
    pays: bool | None  # None if that is unknown
    test: SubdomainTest | None = None


class FormulaHistory(Facts):
    """How `tune evolve` went. `best` is the leader before it was verified."""

    tau: float
    duplicates: int
    best: NamedCandidate | None
    not_learned_on: list[str]
    not_tested_on: list[str]
    generations: list[Generation]


class RaceResult(Facts, kw_only=True):
    format: int
    advice: Advice | None = None  # missing from results of earlier releases
    method: str
    stop_reason: StopReason
    runs: int
    winner: Survivor | None
    survivors: list[Survivor]
    tie: list[str]
    best_mean: BestMean | None
    command: str | None
    candidates: int
    instances_seen: int
    steps: int
    is_catching_up: bool
    first_test: int
    confidence: float
    seed: int
    cost: CostKind
    budget: Spending
    failures: Failures
    wrong_answers: list[WrongAnswer]
    barred: dict[str, str]  # for people; `RaceDetails.exits` has the typed reasons
    first_failure: FirstFailure | None = None
    evolution: FormulaHistory | None = None
    validation: Validation | None = None
    specialists: dict[str, Specialist] | None = None

    @property
    def is_unfinished(self) -> bool:
        return self.stop_reason in ("running", "interrupted")


class ParameterValues(Facts):
    name: str
    values: list[str]
    range: Range | None


class RaceDetails(Facts):
    """With the journal's runs, all that the report and the other files are made of."""

    format: int
    result: RaceResult
    scoring: Scoring
    parameters: list[ParameterValues]
    candidates: list[str]
    baseline: str | None
    exits: dict[str, protocol.Exit]
    table_steps: list[int] | None = None  # the journal's steps that make up a cost table


class ValidateResult(Facts):
    format: int
    stop_reason: StopReason
    winner: NamedCandidate | None  # this and `validation` are of the first candidate
    validation: Validation | None
    validations: list[Validation]
    journal_folder: str  # from the output folder
    advice: Advice | None = None  # on the first candidate


class Progress(Facts):
    """For a display, while the work goes on."""

    phase: str
    method: str | None  # None while given candidates are evaluated
    runs: int
    run_limit: int | None
    share_done: float
    elapsed_s: float
    seconds_left: float | None
    candidates: int
    survivors: int
    steps: int
    failures: int
    leaders: list[Survivor]


class TrialRun(Facts):
    status: str
    cost: float | None
    cpu_s: float
    wall_s: float
    answer: str | None
    measures: dict[str, float] | None
    reason: str | None
    output: str | None
    host: str | None
    candidate: str
    instance: str
    seed: int
    command: str | None


class Forecast(Facts):
    """What a race would take."""

    method: str
    candidates: int | None  # None if they are proposed as the race learns
    is_sample: bool
    parameters: int
    instances: int
    subdomains: list[str]
    test_instances: int
    runs: int | None
    final_runs: int  # of `runs`
    test_runs: int
    workers: int
    time_limit_s: float | None
    worst_case_s: float | None


class CheckResult(Facts):
    works: bool
    trial_runs: list[TrialRun]
    seed_is_passed: bool
    seed_matters: bool | None
    deterministic: bool
    plan: Forecast
