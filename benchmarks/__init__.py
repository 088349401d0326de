"""Timings beside the peers. docs/performance.md has the current figures and how they are taken."""
