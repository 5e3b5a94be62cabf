"""A headless daemon that lets smart glasses hear, see and act through Gemini Live."""
