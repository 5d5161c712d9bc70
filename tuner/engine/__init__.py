"""Races and evaluations: make the runs within a budget, check them, and name the winner."""
