"""`tune` beside irace, SMAC3 and Optuna on the same targets: see docs/peers.md."""
