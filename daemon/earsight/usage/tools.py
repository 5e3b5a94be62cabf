"""The receipt and the bill, as the model reads them."""

from datetime import date, datetime, time, timedelta
from typing import Annotated, Any

from pydantic import Field

from earsight import clock
from earsight.toolkit.tool import Effect, Tool, tool
from earsight.usage.bill import Bill
from earsight.usage.receipt import KEPT_DAYS, Receipt

MOST_LISTED = 40


def usage_tools(sent: Receipt, bill: Bill) -> list[Tool]:
    async def receipt(days: Annotated[int, Field(ge=1, le=KEPT_DAYS)] = 1) -> dict[str, Any]:
        """What was sent and spent today."""
        timeline = clock.read()
        today = date.fromtimestamp(timeline.estimate)
        since = datetime.combine(today - timedelta(days - 1), time())
        first = timeline.older_than(timeline.estimate - since.timestamp())
        totals = sorted(await sent.totals(first), key=lambda each: -each["bytes"])
        spent = sum(day["usd"] for day in (await bill.statement(days))["days"])
        return {
            "since": since.isoformat(timespec="minutes"),
            "sent": totals[:MOST_LISTED],
            "smaller_not_listed": len(totals[MOST_LISTED:]),
            "estimated_usd": round(max(spent, bill.today_usd), 3),
            "daily_budget_usd": bill.today()["daily_usd"],
        }

    return [tool(receipt, Effect.NONE)]
