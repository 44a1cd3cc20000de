"""One reader for plain notation, Unicode and LaTeX.

Text becomes tokens (`tokens`), tokens become phrases (`syntax`), and phrases become a tree
(`phrases`, `expressions`). No text is ever evaluated as Python.
"""

from symmle.notation.reading.formula import Reading, read, readings
from symmle.notation.reading.names import Names, canonical

__all__ = ["Names", "Reading", "canonical", "read", "readings"]
