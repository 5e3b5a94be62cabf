"""All that the device says is in every catalogue, whole."""

import ast
from string import Formatter

import pytest

from earsight.audio.piper_voices import fixed_phrases
from earsight.i18n.catalog import FOLDER, MessageCatalog
from tests.support import messages

UPDATE = "python -m tests.support.messages"
FILES = sorted(FOLDER.glob("*.po"))
each_catalogue = pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def placeholders(template):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(template) if name is not None}


def listing(lines):
    return "".join(f"\n  {line}" for line in lines)


def test_no_spoken_text_bypasses_the_catalogue():
    if found := messages.bypassing():
        pytest.fail(
            'If the device can say it, write msg("Sent to {name}.", name=name), and join messages '
            "with sentences(), not an f-string. If it never does, add the file and the name to "
            f"tests/support/unspoken.txt.{listing(found)}",
            pytrace=False,
        )


@pytest.mark.parametrize(
    ("code", "bypasses"),
    [
        ('return "It is ready."', True),
        ('return f"{name} is ready."', True),
        ('Action("open the door" if wide else msg("knock"))', True),
        ('Announcement(f"{first} {second}")', True),
        ('problems.report("disk", "full", fix)', True),
        ('Result({}, announcement="sent")', True),
        ('msg(f"Sent to {name}.")', True),
        ('return msg("Sent to {name}.", name=name)', False),
        ('problems.report("disk", msg("It is full."), "Free some space.")', False),
        ('log.info("It is ready.")', False),
    ],
)
def test_what_counts_as_bypassing(code, bypasses):
    assert any(messages.unmarked_in(ast.parse(code))) == bypasses


def test_three_languages_are_shipped():
    assert {"de", "es", "fr"} <= {file.stem for file in FILES}


@each_catalogue
def test_a_catalogue_has_each_message_and_no_other(file):
    entries = {entry.id: entry for entry in messages.read(file) if entry.id}
    wanted = messages.source().messages
    faults = [
        f"add {id!r}, from {', '.join(sorted(files))}"
        for id, files in wanted.items()
        if id not in entries or entries[id].fuzzy or not all(forms(entries[id].string))
    ] + [f"remove {id!r}" for id in entries if id not in wanted]
    if faults:
        pytest.fail(
            f'Run `{UPDATE}`, and fill in each msgstr "" in {file}.{listing(faults)}', pytrace=False
        )


@each_catalogue
def test_a_translation_has_the_placeholders_of_its_message(file):
    catalogue, faults = messages.read(file), []
    for entry in filter(lambda entry: entry.id, catalogue):
        wanted = placeholders(forms(entry.id)[-1])
        for index, text in enumerate(forms(entry.string)):
            is_singular = entry.pluralizable and index == 0 and catalogue.num_plurals > 1
            optional = {("count", "")} if is_singular else set()  # "eine Frage"
            if text and placeholders(text) | optional != wanted | optional:
                faults.append(f"{text!r} needs exactly those of {entry.id!r}")
    if faults:
        pytest.fail(f"Correct the placeholders in {file}.{listing(faults)}", pytrace=False)


@each_catalogue
def test_each_phrase_that_is_made_ahead_is_a_message(file):
    catalog = MessageCatalog(file.stem, file)
    assert [each for each in fixed_phrases("en_US-any-low") if not catalog.get(each)] == []
