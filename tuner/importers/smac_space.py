"""Read the space of SMAC and its kin, from PCS or from ConfigSpace's files."""

from pathlib import Path

from tuner.importers import configspace, pcs
from tuner.importers.draft import Draft, own_name
from tuner.importers.files import text_of
from tuner.scenario.node import Node
from tuner.scenario.template import shell_words
from tuner.space.values import typed


def read_space(draft: Draft, path: Path, named_at: Node, starts: list[Node]) -> None:
    """Parameters keep their defaults. Each of `starts` is a candidate: -name 'value' ..."""
    text = text_of(path, named_at)
    if configspace.is_space(text) or path.suffix.lower() in (".json", ".yaml", ".yml"):
        defaults = configspace.read_configspace(draft, text, path)
    else:
        defaults = pcs.read_pcs(draft, path, named_at)
    space = draft.checked_space()
    spelled = {}
    for name, default in defaults.items():
        spelled[name] = space.by_name[own_name(name)].spelled(typed(default))
        if spelled[name] is None:
            problem = f"the default '{default}' is not a value of {name}"
            raise draft.parameters[name].at.error(problem, "Give one of its values.")
    draft.add_candidate(space, defaults, Node(None, path))
    if draft.candidates:  # they are not forbidden
        draft.candidates.clear()
        for name, value in spelled.items():
            draft.parameters[name].default = str(value)
    for start in starts:
        words = shell_words(start.text(), start)
        if len(words) % 2:
            raise start.error(
                "cannot read this candidate", "Write it like: -mode 'deep' -width '8'"
            )
        given = {name[1:]: value for name, value in zip(words[::2], words[1::2], strict=True)}
        draft.add_candidate(space, defaults | given, start)
