"""Genetic generate-and-test learning of formulas (Wah et al., section 3)."""
