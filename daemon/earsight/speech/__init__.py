"""Speech-to-text. All of this runs in the worker, but for `build`."""
