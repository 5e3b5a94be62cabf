"""The tokens that work are those that are stored, even if a client leaves in mid-request."""

import asyncio

from earsight.api.tokens import TokenStore
from earsight.storage.database import Store
from tests.support.wearer import until


async def abandon(change):
    request = asyncio.create_task(change)
    await asyncio.sleep(0)
    request.cancel()


async def test_an_abandoned_change_is_made_whole(tmp_path):
    async with Store.open(tmp_path / "db") as store:
        tokens = TokenStore(store, "owner")
        phone, secret = await tokens.redeem(await tokens.invite(remote=False), "Old", "")
        code = await tokens.invite(remote=False)
        await abandon(tokens.redeem(code, "New", ""))
        await abandon(tokens.issue("oven", "say", remote=False))
        await abandon(tokens.revoke(phone.id))
        await until(lambda: tokens.holder_of(secret) is None)
        stored = await TokenStore(store, "owner").loaded()
        assert [each.name for each in (*stored.phones, *stored.scoped)] == ["New", "oven"]
        assert (tokens.phones, tokens.scoped) == (stored.phones, stored.scoped)
