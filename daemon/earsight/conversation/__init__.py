"""Audio and gestures become questions, and each of those ends in an answer or a reason."""
