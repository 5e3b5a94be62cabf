"""The receipt of all that left the device, and the bill for it."""

from earsight.ledger.bill import Bill
from earsight.ledger.receipt import Receipt
from earsight.ledger.tools import ledger_tools

__all__ = ["Bill", "Receipt", "ledger_tools"]
