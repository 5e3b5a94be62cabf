"""SQLite, the numbered migrations that shape it, and the copies that keep it safe."""

from earsight.store.database import Store
from earsight.store.errors import StoreError, report_store

__all__ = ["Store", "StoreError", "report_store"]
