"""Frozen records of what was derived or judged."""
