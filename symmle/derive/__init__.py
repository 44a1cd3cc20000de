"""The steps of a derivation, one module per stage."""
