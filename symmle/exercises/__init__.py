"""Seeded variants of a problem: one for each student, all of the same kind."""
