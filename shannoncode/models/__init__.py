"""Models: the Q that gives data a code length."""
