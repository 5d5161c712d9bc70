"""The largest instances that the bundled solvers take: they keep whole matrices in memory."""

MAX_FACILITIES = 1_000
MAX_CITIES = 10_000
