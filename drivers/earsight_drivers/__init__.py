"""Microphones, speakers, cameras, buttons and displays. Imports nothing of the daemon."""
