"""Whole experiments: from a scenario and an output folder to a result."""
