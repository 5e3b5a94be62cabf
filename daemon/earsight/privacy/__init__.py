"""Stopping capture, and taking back what was captured."""
