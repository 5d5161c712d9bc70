"""Write the two families of formulas that minisat-families.yaml races on."""

import random
from itertools import combinations
from pathlib import Path

FORMULAS_PER_FAMILY = 150

Clauses = list[list[int]]


def colouring(rng: random.Random, vertices: int = 150, edges: int = 345) -> Clauses:
    """Three colours for a random graph, near the density where colourings cease to exist."""
    colours = [[3 * vertex + 1, 3 * vertex + 2, 3 * vertex + 3] for vertex in range(vertices)]
    joined = rng.sample(list(combinations(colours, 2)), edges)
    return colours + [[-a, -b] for one, other in joined for a, b in zip(one, other, strict=True)]


def random_3sat(rng: random.Random, variables: int = 130) -> Clauses:
    """With 4.26 clauses for each variable, about half of these are satisfiable."""
    return [
        [rng.choice((-1, 1)) * variable for variable in rng.sample(range(1, variables + 1), 3)]
        for _ in range(round(4.26 * variables))
    ]


def dimacs(clauses: Clauses) -> str:
    variables = max(abs(literal) for clause in clauses for literal in clause)
    lines = [" ".join(map(str, [*clause, 0])) for clause in clauses]
    return "\n".join([f"p cnf {variables} {len(clauses)}", *lines, ""])


if __name__ == "__main__":
    for family in (colouring, random_3sat):
        folder = Path(__file__).parent / "generated" / family.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(FORMULAS_PER_FAMILY):
            (folder / f"{number:03}.cnf").write_text(dimacs(family(random.Random(number))))
        print(f"Wrote {FORMULAS_PER_FAMILY} formulas to {folder}.")
