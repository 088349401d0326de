"""What `huffman`, `ans` and `arithmetic` are built from: stored tables, and many coders at once."""
