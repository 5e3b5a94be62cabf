"""What works with no key and no network.

The worker imports modules of this package, so this one imports nothing.
"""
