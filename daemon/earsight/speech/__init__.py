"""Speech-to-text. The daemon uses `stt` for commands, and `transcriber` for free speech."""
