"""Every view, with low vision, by keyboard, and as axe-core sees it."""

import pytest
from playwright.async_api import expect

from tests.fakes.interactions import answers
from tests.fakes.live import calls, says
from tests.support.api import link, phone_as_glasses
from tests.support.browser import AXE, DESKTOP, button, chromium_only, open_view

VIEWS = {
    "Talk": "Note it.",
    "Today": "rice",
    "Tasks": "Steel",
    "Saved": "under the mat",
    "History": "Note it.",
    "Settings": "Daily budget",
}
SCREENS = [(360, 740, 100), (390, 844, 130), (360, 740, 200), (740, 360, 100), (360, 330, 100)]

# Each control must be whole across the screen, and be what a finger on it would hit.
MISPLACED = """() => {
  const faults = [];
  const scope = document.querySelector("dialog[open]") ?? document.body;
  for (const each of scope.querySelectorAll("button, nav a, input, select, textarea, #state")) {
    if (!each.checkVisibility()) continue;
    each.scrollIntoView({ block: "center" });
    const { left, right, top, bottom } = each.getBoundingClientRect();
    const hit = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
    const name = each.id || each.name || each.ariaLabel || each.textContent;
    if (left < 0 || right > innerWidth + 1) faults.push(`${name} is off the screen`);
    if (!each.contains(hit)) faults.push(`${name} is covered`);
    if (each.matches("nav a, button") && each.scrollWidth > each.clientWidth + 1) {
      faults.push(`${name} overflows`);
    }
  }
  const state = document.getElementById("state");
  if (state.offsetHeight > 1.6 * parseFloat(getComputedStyle(state).fontSize)) {
    faults.push("the state breaks");
  }
  for (const each of document.querySelectorAll("html, #frame, main, #side, dialog")) {
    if (each.scrollWidth > each.clientWidth + 1) faults.push(`${each.id} scrolls sideways`);
  }
  return faults;
}"""

VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
  .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 100)}`))"""


@pytest.fixture
async def busy(quietly, gemini):
    """A daemon with something in each view, problems, and a long request that awaits approval."""
    gemini.interactions.script.append(answers("# Kettles\n\n- **Steel**\n\n`x`", seconds=0))
    gemini.script.append(
        calls("add_to_list", {"list": "shop", "item": "limes " * 80}, "Wait.", 0.1)
    )
    gemini.otherwise = says("Yes.", 0.1)
    async with quietly("tools.add_to_list.policy=ask", glasses=phone_as_glasses()) as wearer:
        for path, body in {
            "lists/shopping": {"item": "oat milk, the unsweetened kind"},
            "timers": {"seconds": 3000, "label": "rice"},
            "memories": {"text": "The key is under the mat."},
            "tasks": {"request": "Compare kettles."},
            "ask": {"text": "Note it."},
        }.items():
            assert (await wearer.request("POST", f"/v1/{path}", json=body))[0] == 200
        yield wearer


async def each_view(page):
    for view, text in VIEWS.items():
        await page.evaluate("(view) => (location.hash = `/${view}`)", view.lower())
        await expect(page.locator(f"#{view.lower()}")).to_contain_text(text)
        yield view


async def resize(page, width, height, percent):
    await page.set_viewport_size({"width": width, "height": height})
    await page.evaluate("(size) => (document.documentElement.style.fontSize = size)", f"{percent}%")


async def test_nothing_is_covered_or_cut_off_at_any_size(busy, visit):
    page = await visit(await link(busy))
    await expect(button(page, "Approve")).to_be_in_viewport(ratio=1)
    await page.locator("#state").evaluate("(state) => (state.textContent = 'Confirming')")
    faults = []
    async for view in each_view(page):
        for screen in SCREENS:
            await resize(page, *screen)
            faults += [(view, screen, fault) for fault in await page.evaluate(MISPLACED)]
    await resize(page, 360, 740, 200)
    await button(page, "Forget…").click()
    assert [*faults, *await page.evaluate(MISPLACED)] == []


async def test_axe_finds_nothing_in_any_view(busy, visit):
    if not AXE.exists():
        pytest.skip("needs axe-core, which `scripts/setup dev` installs")
    page = await visit(busy.url, script=AXE.read_text(), reduced_motion="reduce")
    await expect(page.get_by_text("Pair this device")).to_be_visible()
    found = await page.evaluate(VIOLATIONS)
    await page.goto("about:blank")
    await page.goto(await link(busy))
    await expect(button(page, "Approve")).to_be_enabled()
    async for view in each_view(page):
        found += [(view, each) for each in await page.evaluate(VIOLATIONS)]
    await page.emulate_media(color_scheme="dark")
    await page.set_viewport_size(DESKTOP["viewport"])
    await open_view(page, "Today")
    await expect(page.locator("#lists")).to_contain_text("oat milk")
    found += await page.evaluate(VIOLATIONS)
    await button(page, "Alarm or reminder").click()
    assert [*found, *await page.evaluate(VIOLATIONS)] == []


async def test_a_list_by_keyboard_alone(quietly, visit):
    async def tab_to(target):
        for _ in range(30):
            await page.keyboard.press("Tab")
            if await target.evaluate("(each) => each === document.activeElement"):
                return
        raise AssertionError(f"Tab never reaches {target}")

    async with quietly() as wearer:
        for item in "milk", "tea":
            await wearer.request("POST", "/v1/lists/shopping", json={"item": item})
        page = await visit(await link(wearer))
        await expect(page.locator("#state")).to_have_text("Asleep")
        await tab_to(page.get_by_role("link", name="Today"))
        await page.keyboard.press("Enter")
        await tab_to(button(page, "Edit: milk"))
        await page.keyboard.press("Enter")
        await page.keyboard.press("Control+A")
        await page.keyboard.type("oats\n")
        await expect(button(page, "Edit: oats")).to_be_focused()
        await page.keyboard.press("Tab")
        await page.keyboard.press("Space")
        await expect(button(page, "Remove: tea")).to_be_focused()
        assert await wearer.items("shopping") == ["tea"]


@chromium_only("the parsed manifest")
async def test_the_manifest_parses(quietly, visit):
    async with quietly() as wearer:
        page = await visit(wearer.url)
        devtools = await page.context.new_cdp_session(page)
        manifest = await devtools.send("Page.getAppManifest")
        assert (manifest["errors"], manifest["manifest"]["name"]) == ([], "earsight")
