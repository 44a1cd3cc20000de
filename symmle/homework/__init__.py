"""Checking a written solution, line by line."""
