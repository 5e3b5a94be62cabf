"""Halo and Frame, by Brilliant Labs."""
