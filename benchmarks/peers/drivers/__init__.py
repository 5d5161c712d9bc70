"""One module per tuner: `search(target, solve, budget, seed)` returns its winner."""
