"""Speech to text. All of this runs in the worker, but for `building` and its `graphs`."""
