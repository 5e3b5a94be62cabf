"""Who speaks when, and how each question reaches an answer or a reason."""
