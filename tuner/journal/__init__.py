"""The append-only, versioned record of every run."""
