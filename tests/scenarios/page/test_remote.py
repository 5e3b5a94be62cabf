"""The page as the remote control."""

import base64
import re
from datetime import UTC, datetime, timedelta

from playwright.async_api import expect

from earsight.events import ToolCalled
from tests.fakes.interactions import answers, makes
from tests.fakes.live import calls, says
from tests.support import media
from tests.support.api import link
from tests.support.browser import (
    DESKTOP,
    MARKUP,
    Network,
    answer_dialog,
    button,
    open_view,
    tap,
    type_in,
)
from tests.support.wearer import QUESTION, until

BRINGING = """([kind, data]) => {
  const files = new DataTransfer();
  const bytes = Uint8Array.from(atob(data), (c) => c.charCodeAt(0));
  files.items.add(new File([bytes], `${kind}.jpg`, { type: "image/jpeg" }));
  const carried = { [kind === "paste" ? "clipboardData" : "dataTransfer"]: files };
  document.body.dispatchEvent(Object.assign(new Event(kind, { bubbles: true }), carried));
}"""

BRIEF_TAP = """(hold) => {
  const events = ["keydown", "keyup"].map((type) => new KeyboardEvent(type, { key: " " }));
  for (const event of events) hold.dispatchEvent(event);
}"""


async def test_asking_with_pictures_approving_and_stopping(quietly, gemini, visit):
    gemini.script.append(calls("add_to_list", {"list": "shop", "item": f"{MARKUP}\u202e"}, MARKUP))
    gemini.otherwise = says("Noted.", 0.1)
    async with quietly("tools.add_to_list.policy=ask") as wearer:
        page = await visit(await link(wearer), DESKTOP)
        await button(page, "Hold to talk").evaluate(BRIEF_TAP)
        await expect(page.locator("#messages")).to_contain_text("Keep the button pressed")
        await type_in(page, "Note it.")
        await expect(page.get_by_role("log")).to_contain_text(MARKUP)
        assert (gemini.turns[0].frames, "listening" in wearer.states) == ([], False)
        await expect(page.locator(".approval h3")).to_contain_text(f"{MARKUP}\\u202e")
        assert await wearer.items("shop") == []
        await button(page, "Approve").dblclick()
        await expect(page.locator("#lists")).to_contain_text(MARKUP)
        await expect(page.locator(".approval")).to_have_count(0)
        await expect(page.locator("#spend")).to_contain_text(re.compile(r"\$0\.0\d*[1-9]"))

        await button(page, "Hold to talk").focus()
        await page.keyboard.down("Space")
        await wearer.reaches("listening")
        await wearer.say(QUESTION)
        await page.keyboard.up("Space")
        await expect(page.get_by_role("log")).to_contain_text(QUESTION)

        broken = {"name": "broken.png", "mimeType": "image/png", "buffer": b"nothing"}
        await page.locator("#file").set_input_files(broken)
        await type_in(page, "What is it?")
        await expect(page.locator("#messages")).to_contain_text("Not sent. It is not a picture")

        for way in "choose", "paste", "drop":
            jpeg = media.picture(way)
            if way == "choose":
                async with page.expect_file_chooser() as choosing:
                    await button(page, "Picture").click()
                file = {"name": "choose.jpg", "mimeType": "image/jpeg", "buffer": jpeg}
                await (await choosing.value).set_files(file)
            else:
                await page.evaluate(BRINGING, [way, base64.b64encode(jpeg).decode()])
            await expect(page.locator("#attached")).to_contain_text(f"{way}.jpg")
            async with page.expect_response("**/v1/ask"):
                await type_in(page, way)
            assert [len(turn.frames) for turn in gemini.turns if turn.text == way] == [1]

        gemini.otherwise = says("A long story.", 100)
        async with page.expect_response("**/v1/ask"):
            await type_in(page, "Tell a story.")
            await expect(page.get_by_role("log")).to_contain_text("A long")
            await button(page, "Stop").click()
        await expect(page.locator("#state")).to_have_text("Asleep")
        await expect(page.locator("#messages")).to_be_empty()
        await expect(page.get_by_label("Question", exact=True)).to_be_empty()

        await open_view(page, "History")
        await page.reload()
        await expect(page.get_by_role("log")).to_contain_text("Tell a story.")
        await expect(page.get_by_alt_text("The picture that was sent")).to_be_visible()
        await expect(page.locator("#conversations")).to_contain_text(MARKUP)
        assert await page.locator("b, img[src=x]").count() == 0


async def test_lists_and_timers_with_one_thumb(quietly, visit):
    async with quietly() as wearer, Network(await link(wearer)) as network:
        page = await visit(network.link, timezone_id="Asia/Kolkata")
        await open_view(page, "Today")
        await tap(button(page, "New list"))
        await answer_dialog(page, "Add", item="milk")
        await page.get_by_label("Add to shopping").fill("  ")
        await page.keyboard.press("Enter")
        await expect(page.locator(".list .error")).to_have_text("Write something first.")
        await page.get_by_label("Add to shopping").clear()
        network.stall()
        await page.keyboard.type("tea\negs\n")
        network.mend()
        await expect(page.locator(".item")).to_have_text(["milk", "tea", "egs"])
        await tap(button(page, "Edit: egs"))
        await answer_dialog(page, "Save", item="eggs")
        await button(page, "Remove: tea").click()
        await expect(page.locator(".item")).to_have_text(["milk", "eggs"])
        await button(page, "Remove: eggs").dispatch_event("click", {"detail": 2})  # a double click
        async with page.expect_response("**/v1/lists/shopping/*"):
            await tap(page.get_by_role("checkbox", name="milk"))
        assert await wearer.items("shopping") == ["eggs"]
        await tap(button(page, "Remove ticked: shopping"))
        await expect(page.locator(".item")).to_have_text(["eggs"])

        for wrong in "ten", "0":
            await page.get_by_label("Minutes").fill(wrong)
            await tap(button(page, "Start"))
            await expect(page.locator("#new-timer")).to_contain_text("Write a number")
            await expect(page.get_by_label("Minutes")).to_have_value(wrong)
        await page.get_by_label("Minutes").fill("20,5")
        await page.get_by_label("Name of the timer").fill("rice")
        await tap(button(page, "Start"))
        await tap(button(page, "Pause: rice"))
        await expect(button(page, "Resume: rice")).to_be_focused()
        (paused,) = (await wearer.get("/v1/timers"))["items"]
        async with page.expect_response("**/v1/timers/*"):
            await tap(button(page, "+1 min: rice"))
        (longer,) = (await wearer.get("/v1/timers"))["items"]
        assert (paused["length_s"], longer["remaining_s"]) == (1230, paused["remaining_s"] + 60)
        await tap(button(page, "Cancel: rice"))
        await expect(page.locator("#timers")).to_be_empty()

        day = datetime.now(UTC).replace(hour=4, minute=0, second=0, microsecond=0) + timedelta(2)
        await tap(button(page, "Alarm or reminder"))
        await page.get_by_role("dialog").get_by_label("When").fill("2020-03-03T07:00")
        await button(page, "Set").click()
        await expect(page.get_by_role("dialog")).to_contain_text("a time that is still to come")
        await answer_dialog(page, "Set", at=f"{day:%F}T09:30", label="dentist", repeat="weekly")
        await expect(page.locator("#timers")).to_contain_text(re.compile(f"{day:%a}.*9:30"))
        (reminder,) = (await wearer.get("/v1/timers"))["items"]
        assert datetime.fromisoformat(reminder["due_at"]) == day

        await open_view(page, "Talk")
        await wearer.request("POST", "/v1/timers", json={"seconds": 0.1, "label": "tea"})
        await tap(button(page, "Stop: tea"))
        await expect(page.locator("#ringing")).to_be_empty()
        assert len((await wearer.get("/v1/timers"))["items"]) == 1

        network.cut()
        await open_view(page, "Today")
        await expect(page.locator("#state")).to_have_text("Offline")
        await expect(page.locator(".item")).to_have_text(["eggs"])


async def test_tasks_modes_and_what_is_saved(quietly, gemini, visit, home):
    report = f"# Kettles\n\n- **Steel** {MARKUP}\n- [a shop](https://example.com/)\n\n"
    report += "[run](javascript:alert(1)) ![seen](https://example.com/a.png)\n\n|a|\n|-|\n|1|"
    gemini.interactions.script.append(answers(report, seconds=0))
    gemini.interactions.script.append(makes("image/jpeg", media.picture("CAT"), seconds=0))
    (notes := home / "workspace/notes").mkdir(parents=True)
    (note := notes / "2026-01-04_12-00_1767528000000.md").write_text("# Budget\n\nWe *agreed*.\n")
    async with quietly() as wearer:
        page = await visit(await link(wearer))
        await open_view(page, "Tasks")
        await button(page, "New task").click()
        await answer_dialog(page, "Start", request="Compare kettles.")
        result = page.get_by_role("group", name="The result")
        await expect(result.locator("li strong")).to_have_text("Steel")
        await expect(result.locator("td")).to_have_text("1")
        await expect(result).to_contain_text(MARKUP)
        await expect(result.get_by_role("link")).to_have_text(["a shop", "seen"])
        assert await result.locator("b, img").count() == 0
        await button(page, "New task").click()
        await answer_dialog(page, "Start", request=MARKUP, kind="image")
        await expect(page.get_by_alt_text(MARKUP)).to_have_js_property("naturalWidth", 640)

        await button(page, "Start a mode").click()
        await answer_dialog(page, "Start", mode="guide", about="1. Boil.\n2. Pour.")
        await expect(page.locator("header")).to_contain_text("Mode Guide is on until")
        await button(page, "Stop: guide").click()
        await expect(page.locator("#modes-on")).to_be_empty()
        await expect(page.locator("#modes")).to_have_text("No mode is on.")

        await open_view(page, "Saved")
        await button(page, "New memory").click()
        await answer_dialog(page, "Save", text="The key is under the mat.")
        await button(page, "Edit: The key is under the mat.").click()
        await answer_dialog(page, "Save", text="The key is in the kettle.")
        await page.get_by_label("Search the memories").fill("shed")
        await expect(page.locator("#memories")).to_have_text("Nothing matches.")
        await page.get_by_label("Search the memories").fill("kett")
        await button(page, "Erase: The key is in the kettle.").click()
        await answer_dialog(page, "Erase")
        assert (await wearer.get("/v1/memories"))["items"] == []

        await page.locator("#notes summary").click()
        await button(page.locator("#notes"), "Edit").click()
        await answer_dialog(page, "Save", markdown="# Budget\n\nWe *refused*.\n")
        await expect(page.locator("#notes em")).to_have_text("refused")
        assert "refused" in note.read_text()

        await button(page, "Take a photo").click()
        await expect(page.locator("#photos img")).to_be_visible()
        await page.locator("#photos").get_by_role("button", name="Erase").click()
        await answer_dialog(page, "Erase")
        await expect(page.locator("#photos")).to_have_text("No photos yet.")


async def test_a_question_that_waits_can_be_taken_back(quietly, gemini, visit):
    async with quietly() as wearer:
        page = await visit(await link(wearer), DESKTOP)
        await open_view(page, "Tasks")
        gemini.refuse_connections()
        await gemini.interactions.close()
        await type_in(page, "Who won?")
        await button(page, "Edit: Who won?").click()
        await expect(page.get_by_label("Question", exact=True)).to_have_value("Who won?")
        assert (await wearer.get("/v1/questions"))["items"] == []


async def test_history_is_whole_and_what_is_erased_goes_from_every_device(quietly, gemini, visit):
    gemini.script.append(calls("add_to_list", {"list": "shop", "item": "limes"}, "It is in.", 0.1))
    gemini.script.append(calls("read_file", {"path": "absent.txt"}, "It is not there.", 0.1))
    gemini.otherwise, gemini.model_delay_s = says("Yes.", 0.02), 0
    async with quietly() as wearer, Network(await link(wearer)) as network:
        await wearer.type("Descale the kettle.", look=True)
        await until(lambda: wearer.seen(ToolCalled))
        for number in range(23):
            await wearer.type(f"Is it {number}?")
        laptop, phone = await visit(await link(wearer), DESKTOP), await visit(network.link)
        await laptop.bring_to_front()
        await open_view(laptop, "History")
        await laptop.get_by_role("link", name="Show all 24 turns").click()
        await expect(laptop.locator(".turn")).to_have_count(24)
        await laptop.go_back()
        await laptop.get_by_label("Search the history").fill("kett")
        await expect(laptop.locator(".turn")).to_have_count(1)
        await laptop.get_by_role("link", name="Descale the kettle.").click()
        await expect(laptop.locator(".turn")).to_have_count(24)
        await expect(laptop.locator(".turn").first).to_be_focused()
        outcomes = laptop.locator(".call summary")
        await expect(outcomes).to_have_text(["add to list done", "read file failed"])
        await outcomes.first.click()
        await expect(laptop.locator(".call pre").first).to_contain_text(re.compile("output.*limes"))

        await open_view(phone, "History")
        await expect(phone.locator(".turn")).to_have_count(20)
        await expect(laptop.get_by_alt_text("The picture that was sent")).to_be_visible()
        await laptop.get_by_role("button", name="Erase").click()
        await answer_dialog(laptop, "Erase")
        await expect(phone.locator("#conversations")).to_have_text("No conversations are stored.")
        await expect(laptop.locator("#transcript > *")).to_have_count(0)

        await open_view(phone, "Talk")
        await wearer.type("A secret.")
        await expect(phone.get_by_role("log")).to_contain_text("A secret.")
        network.cut()
        await open_view(laptop, "Settings")
        await button(laptop, "Forget…").click()
        await expect(laptop.get_by_role("dialog")).to_contain_text("This erases 1 turn")
        await expect(laptop.get_by_role("dialog")).to_contain_text("What stays")
        await answer_dialog(laptop, "Erase", minutes="Everything")
        await expect(laptop.locator("#messages")).to_contain_text("Erased 1 turn")
        network.mend()
        await expect(phone.locator("#state")).to_have_text("Asleep")
        assert "A secret." not in await phone.content()


async def test_settings_are_saved_as_meant_or_refused_in_place(quietly, visit):
    async with quietly("budget.daily_usd=0") as wearer:
        page = await visit(await link(wearer), DESKTOP)
        await open_view(page, "Settings")
        await type_in(page, "Hello.")
        for place in "#problems", "#messages":
            await expect(page.locator(place)).to_contain_text("Today's budget is used up.")
        budget = page.get_by_label("Daily budget")
        await expect(budget).to_have_value("0")
        for wrong in "five", "999999", "1,500":
            await budget.fill(wrong)
            await budget.press("Enter")
            await expect(budget).to_have_accessible_description(re.compile("Not saved. Write a"))
            assert (await wearer.get("/v1/config"))["budget"]["daily_usd"] == 0
        await budget.fill("1,50")
        await budget.press("Enter")
        await expect(budget).to_have_accessible_description("Saved: $1.50 a day.")
        await expect(page.locator("#problems > *, #messages > *")).to_have_count(0)
        assert await wearer.problems() == {}

        for name, choice in ("voice", "Kore"), ("language", "German (Germany)"):
            control = page.locator(f"[name='gemini.{name}']")
            await control.select_option(choice)
            await expect(control).to_have_accessible_description("Saved.")
        status, _ = await wearer.request(
            "PATCH", "/v1/config", json={"gemini": {"voice": "Banana"}}
        )
        gemini = (await wearer.get("/v1/config"))["gemini"]
        assert (status, gemini["voice"], gemini["language"]) == (400, "Kore", "de-DE")

        await button(page, "Private for a while").click()
        await answer_dialog(page, "Go private", minutes="1 hour")
        await expect(page.locator("header")).to_contain_text(re.compile(r"Private until .*\d:\d\d"))
        await type_in(page, "Hello.")
        await expect(page.locator("#messages")).to_contain_text("Press Private to end it.")
        await button(page, "Private").click()
        await expect(page.locator("#messages")).to_be_empty()
