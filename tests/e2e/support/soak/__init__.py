"""Heavy use for a long time on a large database, after which everything must be stored exactly once."""
