"""Parameters, their conditions, and candidates as values and as points."""
