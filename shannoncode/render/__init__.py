"""Records as terminal tables, JSON, plots and HTML. Nothing else formats."""
