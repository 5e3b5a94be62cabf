"""Typed settings, where they come from, and where things are stored."""
