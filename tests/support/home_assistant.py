"""The real Home Assistant with its MCP server, two lights and a lock. Run it with its own Python.

Only the integrations named here are set up, so there is no discovery and no analytics. It prints
an access token once it listens on loopback, at the port given after its folder.
"""

import asyncio
import sys
from datetime import timedelta

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.components.light import ColorMode, LightEntity
from homeassistant.components.lock import LockEntity
from homeassistant.setup import async_setup_component


class Lamp(LightEntity):
    _attr_supported_color_modes = frozenset({ColorMode.ONOFF})
    _attr_color_mode = ColorMode.ONOFF
    _attr_is_on = False

    def __init__(self, name):
        self._attr_name = name

    async def async_turn_on(self, **_):
        self._attr_is_on = True

    async def async_turn_off(self, **_):
        self._attr_is_on = False


class Door(LockEntity):
    _attr_name = "Front door"
    _attr_is_locked = True

    async def async_unlock(self, **_):
        self._attr_is_locked = False


async def main(folder, port):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    config = {"http": {"server_host": ["127.0.0.1"], "server_port": int(port)}}
    for name in "homeassistant", "http", "api", "light", "lock", "mcp_server":
        assert await async_setup_component(hass, name, config), name
    await hass.data["light"].async_add_entities([Lamp("Desk lamp"), Lamp("Nursery light")])
    await hass.data["lock"].async_add_entities([Door()])
    for entity in hass.states.async_entity_ids(("light", "lock")):
        async_expose_entity(hass, "conversation", entity, True)
    await hass.config_entries.flow.async_init(
        "mcp_server", context={"source": "user"}, data={"llm_hass_api": ["assist"]}
    )
    token = await hass.auth.async_create_refresh_token(
        await hass.auth.async_create_user("Owner", group_ids=["system-admin"]),
        client_name="earsight",
        token_type="long_lived_access_token",
        access_token_expiration=timedelta(days=1),
    )
    await hass.async_start()
    await hass.async_block_till_done()
    print(hass.auth.async_create_access_token(token), flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
