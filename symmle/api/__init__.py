"""The public functions and objects. They join results to `render`."""
