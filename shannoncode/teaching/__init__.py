"""Traces, exact-fraction coders and experiments on the coding bounds."""
