"""Tries each part with real data, and says how to mend what fails."""
