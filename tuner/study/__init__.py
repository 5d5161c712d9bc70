"""Re-sampling studies on cost tables."""
