"""A slow, plain decoder that follows docs/format*.md and imports nothing from the package.

It is a second opinion on the pages and on the coders: where it and the package disagree, one of the three is wrong.
It is meant for valid files, and stops at a failed assertion on any other.
"""
