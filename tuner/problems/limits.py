"""The largest instances that the bundled solvers take: they keep whole matrices in memory."""

MAX_FACILITIES = 1_000
MAX_CITIES = 10_000
MAX_BRANCHED = 1_000  # vertices, cities or objects in branch and bound
MAX_TAPS = 100
