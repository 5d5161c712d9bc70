"""Typed results, and the files of an output folder, all of which come from its journal."""
