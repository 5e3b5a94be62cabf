"""What spans all the parts: building them, running them, and backing up what they store."""
