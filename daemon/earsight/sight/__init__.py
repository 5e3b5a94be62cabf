"""Recent frames, choosing one, and making it ready to send."""

from earsight.sight.eyes import Eyes

__all__ = ["Eyes"]
