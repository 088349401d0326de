"""Files, text and arrays as symbols and counts."""
