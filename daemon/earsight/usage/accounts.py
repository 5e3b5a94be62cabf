"""Keeps the bill and the receipt, from what the parts publish."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from earsight.config.keeping import BudgetSettings
from earsight.events import Bus
from earsight.ports import Announcement
from earsight.problems import Problems
from earsight.store import Store
from earsight.usage.bill import Bill
from earsight.usage.receipt import Receipt


@asynccontextmanager
async def open_accounts(
    settings: BudgetSettings,
    store: Store,
    bus: Bus,
    problems: Problems,
    post: Callable[[Announcement], None],
) -> AsyncIterator[tuple[Bill, Receipt]]:
    """Leave it only once every connection is closed, for closing one can add to both."""
    bill, receipt = Bill(settings, store, problems, post), Receipt(store, problems)
    with bus.subscribed(bill.notice), bus.subscribed(receipt.notice):
        await bill.load()
        try:
            yield bill, receipt
        finally:
            await bill.settle()
            await receipt.settle()
