"""From the microphone's sound to the wake word, and the start and end of speech."""
