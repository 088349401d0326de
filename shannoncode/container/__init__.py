"""The .shz format: frames, blocks, incremental objects and files."""
