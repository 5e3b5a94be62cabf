"""Careful reading: small print, word for word."""

from earsight.reading.reader import Reader

__all__ = ["Reader"]
