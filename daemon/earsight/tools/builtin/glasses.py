"""The tools that work the glasses and the conversation, and read the receipt and the costs."""

from datetime import date, datetime, time, timedelta
from typing import Annotated, Any

from pydantic import Field

from earsight import clock
from earsight.events import TextShown
from earsight.storage.costs import CostTracker
from earsight.storage.receipt import KEPT_DAYS, Receipt
from earsight.toolkit.tool import Effect, Tool, tool
from earsight.tools.catalog import ToolContext
from earsight.types import Image, Result
from earsight.vision.tool_camera import SLOWEST_CAMERA_S, in_time

MOST_LISTED = 40


def basic_tools(context: ToolContext) -> list[Tool]:
    async def look(seconds_ago: Annotated[float, Field(ge=0, le=86_400)] = 0) -> Result:
        """See the wearer's view."""
        if seconds_ago:
            view, age_s = await in_time(context.camera.look_back(seconds_ago))
            past = f"This is from {age_s:.0f} seconds ago, and is not the current view."
            return Result({"output": past}, [Image(view.jpeg)])
        view = await in_time(context.camera.look())
        return Result({"output": "This is the view now."}, [Image(view.jpeg)])

    async def show_text(text: Annotated[str, Field(min_length=1, max_length=20_000)]) -> str:
        """Display text."""
        context.bus.publish(TextShown(text))
        return "Sent to the display, if there is one."

    async def end_conversation() -> Result:
        """Sleep, after a goodbye."""
        return Result({"output": "It ends after this turn."}, ends_conversation=True)

    return [
        tool(look, Effect.NONE, patience_s=SLOWEST_CAMERA_S + 1),
        tool(show_text, Effect.LOCAL),
        tool(end_conversation, Effect.NONE),
    ]


def usage_tools(sent: Receipt, costs: CostTracker) -> list[Tool]:
    async def receipt(days: Annotated[int, Field(ge=1, le=KEPT_DAYS)] = 1) -> dict[str, Any]:
        """What was sent and spent today."""
        timeline = clock.read()
        today = date.fromtimestamp(timeline.estimate)
        since = datetime.combine(today - timedelta(days - 1), time())
        first = timeline.older_than(timeline.estimate - since.timestamp())
        totals = sorted(await sent.totals(first), key=lambda each: -each["bytes"])
        spent = sum(day["usd"] for day in (await costs.statement(days))["days"])
        return {
            "since": since.isoformat(timespec="minutes"),
            "sent": totals[:MOST_LISTED],
            "smaller_not_listed": len(totals[MOST_LISTED:]),
            "estimated_usd": round(max(spent, costs.today_usd), 3),
            "daily_budget_usd": costs.today()["daily_usd"],
        }

    return [tool(receipt, Effect.NONE)]
