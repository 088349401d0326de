"""Sample files, and seeded sources whose true entropy is known."""
