"""The one loop (ask, run, record, tell), and the budget."""
