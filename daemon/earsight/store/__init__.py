"""SQLite, and the numbered migrations that shape it."""

from earsight.store.database import Store, StoreError

__all__ = ["Store", "StoreError"]
