"""Models of bytes that are fixed beforehand, and their files."""
