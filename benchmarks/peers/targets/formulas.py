"""Two families of SAT formulas, drawn at random."""

import random
from itertools import combinations, count, product
from math import isqrt

Clauses = list[list[int]]
FACTOR_BITS = 11
LATIN_ORDER, LATIN_HOLES = 30, 0.42


class Circuit:
    """Gates as clauses. A wire is a variable."""

    def __init__(self) -> None:
        self.clauses: Clauses = []
        self.wires = count(1)

    def both(self, a: int, b: int) -> int:
        out = next(self.wires)
        self.clauses += [[-out, a], [-out, b], [out, -a, -b]]
        return out

    def differ(self, a: int, b: int) -> int:
        out = next(self.wires)
        self.clauses += [[-out, a, b], [-out, -a, -b], [out, -a, b], [out, a, -b]]
        return out

    def add(self, a: int, b: int, c: int | None = None) -> tuple[int, int]:
        """The sum and the carry of two or three bits."""
        total, carry = self.differ(a, b), self.both(a, b)
        if c is None:
            return total, carry
        return self.differ(total, c), -self.both(-carry, -self.both(total, c))


def multiplier(chance: random.Random, bits: int, number: int) -> Clauses:
    """Two factors of `number`, which are the first variables, lowest bit first."""
    circuit = Circuit()
    left, right = ([next(circuit.wires) for _ in range(bits)] for _ in range(2))
    columns: list[list[int]] = [[] for _ in range(2 * bits + 1)]
    for i, j in product(range(bits), repeat=2):
        columns[i + j].append(circuit.both(left[i], right[j]))
    for place, column in enumerate(columns[:-1]):
        chance.shuffle(column)
        while len(column) > 1:
            total, carry = circuit.add(*column[:3])
            column = [*column[3:], total]
            columns[place + 1].append(carry)
        circuit.clauses.append([column[0] if number >> place & 1 else -column[0]])
    return circuit.clauses


def factoring(chance: random.Random) -> Clauses:
    """The product is to be a prime, so that no factors exist."""
    prime = chance.randrange(2 ** (2 * FACTOR_BITS - 3), 2 ** (2 * FACTOR_BITS - 1))
    while any(prime % divisor == 0 for divisor in range(2, isqrt(prime) + 1)):
        prime += 1
    return multiplier(chance, FACTOR_BITS, prime)


def latin_square(chance: random.Random, order: int) -> list[list[int]]:
    """Row by row, each a random matching of the columns with the symbols that they lack."""
    lacking = [list(range(order)) for _ in range(order)]

    def assign(column: int, owners: dict[int, int], tried: set[int]) -> bool:
        for symbol in chance.sample(lacking[column], len(lacking[column])):
            if symbol not in tried:
                tried.add(symbol)
                if symbol not in owners or assign(owners[symbol], owners, tried):
                    owners[symbol] = column
                    return True
        return False

    rows = []
    for _ in range(order):
        owners: dict[int, int] = {}
        for column in range(order):
            assign(column, owners, set())
        rows.append(sorted(owners, key=owners.__getitem__))
        for symbol, column in owners.items():
            lacking[column].remove(symbol)
    return rows


def latin(chance: random.Random) -> Clauses:
    """A Latin square with holes to fill again, so that a solution exists."""
    order = LATIN_ORDER
    square = latin_square(chance, order)
    holes = sorted(
        chance.sample(list(product(range(order), repeat=2)), int(LATIN_HOLES * order**2))
    )
    row_lacks = {(row, square[row][column]) for row, column in holes}
    column_lacks = {(column, square[row][column]) for row, column in holes}
    variables = count(1)
    groups: dict[tuple[str, int, int], list[int]] = {}  # of each, exactly one is true
    for (row, column), symbol in product(holes, range(order)):
        if (row, symbol) in row_lacks and (column, symbol) in column_lacks:
            variable = next(variables)
            for key in (("cell", row, column), ("row", row, symbol), ("column", column, symbol)):
                groups.setdefault(key, []).append(variable)
    clashes = [[-a, -b] for group in groups.values() for a, b in combinations(group, 2)]
    return [*groups.values(), *clashes]


FAMILIES = {"factoring": factoring, "latin": latin}


def dimacs(clauses: Clauses) -> str:
    variables = max(abs(literal) for clause in clauses for literal in clause)
    lines = [" ".join(map(str, [*clause, 0])) for clause in clauses]
    return "\n".join([f"p cnf {variables} {len(clauses)}", *lines, ""])
