"""The tools that come with earsight."""
