"""A phone as the glasses."""
