"""One module for each kind of argument that locates a maximum."""
