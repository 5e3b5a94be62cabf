"""One question's way to Gemini Live and back, on as many connections as it takes."""
