"""Glasses that pair as a Bluetooth headset."""
