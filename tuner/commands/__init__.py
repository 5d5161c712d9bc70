"""One module for each command, and what they share: the plan, the session and the summary."""
