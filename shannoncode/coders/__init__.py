"""Coders turn a model's code lengths into real bits."""
