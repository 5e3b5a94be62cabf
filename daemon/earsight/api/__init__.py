"""The HTTP endpoint that controls the daemon."""
