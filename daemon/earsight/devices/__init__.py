"""Keeps each device connected, behind proxies that outlive it."""
