"""Prefix codes for any symbols, as objects: Huffman's and the classic ones."""
