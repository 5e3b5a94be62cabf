"""The one place that builds the parts and ties them together."""
