"""Omi Glass, OpenGlass and the Omi pendant."""
