"""The guided race: a model of all candidates chooses what to run. See docs/guided.md."""
