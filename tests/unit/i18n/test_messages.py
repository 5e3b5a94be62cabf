import json
from datetime import datetime

import pytest

from earsight import i18n
from earsight.i18n import catalog, dated, duration, listed, msg, plural
from tests.support import messages


def said(message, language):
    return "".join(span.text for span in catalog.load(language).render(message)).replace(
        "\xa0", " "
    )


WAITING = "{count} question is waiting.", "{count} questions are waiting."
CASES = [
    (plural(*WAITING, 1), "es", "Hay una pregunta en espera."),
    (plural(*WAITING, 3), "fr-CA", "3 questions sont en attente."),
    (duration(90061), "es", "un día, una hora, un minuto y un segundo"),
    (duration(7320), "fr", "2 heures et 2 minutes"),
    (dated("5 May", datetime(2027, 5, 5), "MMMMEEEEd"), "de", "Mittwoch, 5. Mai"),
    (msg("Speed {speed}.", speed=1.25), "de", "Tempo 1,25."),
    (
        msg("The notes are over {limit:,} characters.", limit=20_000),
        "de",
        "Die Notizen haben über 20000 Zeichen.",
    ),
    (
        plural(
            "The {parts} is not working.",
            "The {parts} are not working.",
            2,
            parts=listed([msg("camera"), msg("button")]),
        ),
        "de",
        "Die Kamera und die Taste funktionieren nicht.",
    ),
    (msg("Noted: {text}.", text="{name} Okay."), "es", "Anotado: {name} Okay.."),
    (plural(*WAITING, 2), "pt-BR", "2 questions are waiting."),
]


@pytest.mark.parametrize(("message", "language", "expected"), CASES)
def test_a_message_is_rendered_alike_before_and_after_it_is_stored(message, language, expected):
    stored = i18n.from_json(json.loads(json.dumps(i18n.to_json(message))))
    assert (said(message, language), said(stored, language), stored) == (
        expected,
        expected,
        message,
    )


def test_plain_english_from_storage_is_found_again_sentence_by_sentence():
    message = i18n.recalled("There is no task 7. No catalogue has this.")
    assert catalog.load("es").render(message) == [
        ("No existe la tarea 7. ", False),
        ("No catalogue has this.", True),
    ]


def test_a_new_language_is_one_file(tmp_path, monkeypatch):
    messages.update(file := tmp_path / "pl.po")
    blank = 'msgid "All is well."\nmsgstr ""'
    file.write_text(file.read_text().replace(blank, blank[:-1] + 'Wszystko gra."'))
    monkeypatch.setattr(catalog, "FOLDER", tmp_path)
    spans = catalog.load("pl-PL").render(i18n.sentences(msg("All is well."), msg("Okay.")))
    catalog.load.cache_clear()
    assert spans == [("Wszystko gra. ", False), ("Okay.", True)]
