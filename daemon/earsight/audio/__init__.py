"""The microphone and the speaker: wake word, voice activity, echo, playback and text-to-speech."""
