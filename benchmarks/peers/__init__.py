"""`tune` beside irace, SMAC3 and Optuna on the same targets: see README.md here."""
