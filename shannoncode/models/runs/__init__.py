"""The adaptive model of block-sorted text."""
