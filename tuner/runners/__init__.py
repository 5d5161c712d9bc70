"""Ways to run a solver, behind one protocol. Supervisors import this package, so it stays empty."""
