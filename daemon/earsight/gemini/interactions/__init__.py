"""The Interactions API, over plain HTTP.

The SDK's client for it takes 40 MiB and a second of CPU to load (ten on a Pi), holds the event loop
for 40 ms on each create, and has no hook between connecting and sending, which is what tells a
task that never left from one that is in doubt.
"""

from earsight.gemini.interactions.client import GeminiInteractions

__all__ = ["GeminiInteractions"]
