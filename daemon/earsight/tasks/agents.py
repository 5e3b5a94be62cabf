"""Agents that are saved under a name. Google keeps each, with its files, until it is deleted."""

from earsight.actions import ToolError
from earsight.interactions import Interactions
from earsight.orders import NotFound
from earsight.store import Store


class Agents:
    def __init__(self, store: Store, service: Interactions) -> None:
        self._store = store
        self._service = service

    async def names(self) -> list[str]:
        return [name for (name,) in await self._store.execute("SELECT name FROM agents ORDER BY 1")]

    async def environment_of(self, name: str) -> str:
        rows = await self._store.execute("SELECT environment FROM agents WHERE name = ?", name)
        if not rows:
            raise NotFound(f"No agent is saved as {name}.")
        return str(rows[0][0])

    async def save(self, name: str, environment: str) -> None:
        if name in await self.names():
            raise ToolError(f"An agent is saved as {name} already.")
        copy = await self._service.save_agent(name, environment)
        await self._store.execute("INSERT INTO agents VALUES (?, ?)", name, copy)

    async def delete(self, name: str) -> None:
        environment = await self.environment_of(name)
        await self._service.delete("agent", name)
        if environment:
            await self._service.delete("environment", environment)
        await self._store.execute("DELETE FROM agents WHERE name = ?", name)
