"""Glasses that are reached through BlueZ."""
