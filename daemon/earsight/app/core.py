"""What nearly every part is built on."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.conversation import Announcements
from earsight.events import Bus
from earsight.problems import Problems
from earsight.store import Store
from earsight.store.clock import keeping_time
from earsight.store.warning import StoreWarning
from earsight.usage import open_accounts
from earsight.usage.bill import Bill
from earsight.usage.receipt import Receipt
from earsight.worker.process import Worker


@dataclass(frozen=True)
class Core:
    settings: Settings
    paths: Paths
    bus: Bus
    problems: Problems
    announcements: Announcements
    store: Store
    worker: Worker
    bill: Bill
    receipt: Receipt


@asynccontextmanager
async def open_core(
    settings: Settings, paths: Paths, bus: Bus, billed_to: Paths | None
) -> AsyncIterator[Core]:
    problems, announcements = Problems(bus), Announcements()
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        store = await enter(Store.open(paths.database))
        await enter(keeping_time(store, problems))
        worker = await enter(Worker.open(bus))
        books = await enter(Store.open(billed_to.database, owner=False)) if billed_to else store
        accounts = open_accounts(settings.budget, books, bus, problems, announcements.post)
        bill, receipt = await enter(accounts)
        stack.enter_context(bus.subscribed(StoreWarning(announcements.post).notice))
        yield Core(settings, paths, bus, problems, announcements, store, worker, bill, receipt)
