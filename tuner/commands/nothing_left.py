"""The message for rules that leave no candidate."""

from tuner.errors import InputError
from tuner.space.conflicts import Conflict
from tuner.space.expression import Expression
from tuner.space.scale import DIGITS
from tuner.space.space import Space

_MOST_SHOWN = 10
_LONGEST_TEXT = 200


def nothing_left(space: Space, conflict: Conflict) -> InputError:
    """It is placed at the last of the rules, which is most likely the newest."""
    rules, last = conflict.rules, conflict.rules[-1]
    if len(rules) == 1:
        culprit, remedy = f"the rule `{_text(last)}`", "Loosen it, or remove it."
    else:
        lines = [f"\n    {_place(rule)}{_text(rule)}" for rule in rules[:_MOST_SHOWN]]
        more = f"\n    and {len(rules) - _MOST_SHOWN} more" if len(rules) > _MOST_SHOWN else ""
        culprit = f"these {len(rules)} rules together:{''.join(lines)}{more}"
        remedy = "Loosen one of them, or remove it."
    if conflict.is_proven:
        problem = f"no candidate is left by {culprit}"
    else:
        problem = f"the search found no candidate that is allowed by {culprit}"
        remedy += " If you know an allowed one, list it under `candidates`."
    named = [space.by_name[name] for rule in rules for name in rule.names]
    if any(p.range and (p.range.is_vast or not p.range.integer) for p in named):
        remedy += f" Real numbers, and whole ones above 1e12, are searched to {DIGITS} digits."
    return InputError(problem, remedy, *last.place)


def _place(rule: Expression) -> str:
    file, line, key = rule.place
    return f"{file}:{line}: {key}: " if file and line else f"{key}: "


def _text(rule: Expression) -> str:
    text = " ".join(rule.text.split())
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]} ..."
