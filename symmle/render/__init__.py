"""Results as documents. Templates word a result as blocks, and a format then sets the blocks."""
