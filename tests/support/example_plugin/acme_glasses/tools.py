from earsight.toolkit import Effect, ToolError, tool

lamps = {"hall": 100}


async def dim_lamp(room: str, percent: int = 50) -> str:
    """Dim the lamp in a room."""
    if room not in lamps:
        raise ToolError(f"The rooms are {', '.join(lamps)}.", retry=True)
    lamps[room] = percent
    return "Dimmed."


lamp = tool(dim_lamp, Effect.OUTSIDE)
