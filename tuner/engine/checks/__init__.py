"""Checks on a race for what costs do not show."""
