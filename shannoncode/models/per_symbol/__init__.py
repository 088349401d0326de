"""Models that may predict each symbol of a message differently."""
