"""Cuts rules into clauses, and clauses into tests.

A rule holds if one of its clauses does, and a clause if all its tests do. Hundreds of rules then
have tests of only a few forms, which can run together.
"""

from collections.abc import Iterator, Mapping

from tuner.space.program import TRUE, Node, Program, compile_node, names_in, run_on

Clause = tuple[Program, ...]

_HIDE_THE_UNKNOWN = {"and", "or", "holds", "known"}


def cut(rule: Node, conditions: Mapping[str, Node]) -> list[Clause]:
    """A clause includes the conditions of its parameters, so it needs no mask of active cells."""
    return [_tests(clause, conditions) for clause in _parts("or", rule)]


def _tests(clause: Node, conditions: Mapping[str, Node]) -> Clause:
    tests: dict[Program, None] = {}
    waiting, active = [clause], set()
    while waiting:
        for part in _parts("and", waiting.pop()):
            program = compile_node(part)
            if not _needs_all_known(program):
                tests[compile_node(part, conditions)] = None
                continue
            tests[program] = None
            names = [n for n in names_in(program) if n in conditions and n not in active]
            waiting += map(conditions.__getitem__, names)
            active.update(names)
    return tuple(tests)


def _needs_all_known(program: Program) -> bool:
    """Whether it cannot hold while any of its parameters is inactive."""
    if _HIDE_THE_UNKNOWN.isdisjoint(step.kind for step in program.steps):
        return True
    return len(names_in(program)) == 1 and run_on(program, {}) != TRUE


def _parts(word: str, node: Node, wanted: bool = True, unless: bool = False) -> Iterator[Node]:
    """Joined by the word, they hold exactly if the node is known to be `wanted`, or `unless` so."""
    if node.kind == "not":
        yield from _parts(word, node.parts[0], not wanted, unless)
    elif node.kind == "holds":
        yield from _parts(word, node.parts[0], True, unless == wanted)
    elif node.kind in ("and", "or") and (node.kind == word) == (wanted != unless):
        for part in node.parts:
            yield from _parts(word, part, wanted, unless)
    else:
        part = node if wanted else Node("not", (node,))
        yield Node("not", (Node("holds", (part,)),)) if unless else part
