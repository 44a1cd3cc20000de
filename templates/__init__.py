"""The templates, installed as `symmle.templates`."""
