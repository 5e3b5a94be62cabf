"""What the wearer asked to have remembered, and the search of all that is kept.

The worker process imports this package for `embedding`, so it imports nothing itself.
"""
