"""Recent frames, choosing one, making it ready to send, and reading its text."""
