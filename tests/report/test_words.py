from typing import get_args

from tuner.methods.protocol import Exit, ExitReason
from tuner.report import words
from tuner.results.types import StopReason


def values(union):
    return {value for literal in get_args(union) for value in get_args(literal)}


def test_every_reason_has_its_words():
    assert words.EXIT_REASONS.keys() == values(ExitReason)
    assert words.STOP_REASONS.keys() == values(StopReason)


def test_users_text_in_a_reason_stays_text():
    exit = Exit("wrong_answer", ("{0}", "after 3 instances: {x}", "%s"))
    assert words.exit_reason(exit) == "answered {0} on after 3 instances: {x}, but others %s"
