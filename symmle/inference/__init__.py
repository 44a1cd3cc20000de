"""What follows the estimate: pictures, information, intervals and the method of moments."""

from symmle.inference.sections import extend

__all__ = ["extend"]
