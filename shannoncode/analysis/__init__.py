"""Questions about data, answered as records."""
