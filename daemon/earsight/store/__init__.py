"""SQLite, and the numbered migrations that shape it."""

from earsight.store.database import Store, StoreError, report_store

__all__ = ["Store", "StoreError", "report_store"]
