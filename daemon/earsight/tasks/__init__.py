"""Background tasks on the Interactions API."""
