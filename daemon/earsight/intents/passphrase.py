"""The words with which a wearer approves. Each is long, and unlike the rest even at 8 kHz."""

import secrets

from earsight.speech.recognizer import Expected

_WORDS = """
    alligator ambulance animal avocado banana basketball bicycle blanket butterfly calendar
    camera capital captain chocolate company computer crocodile diamond doctor dragon eagle
    elephant engine envelope factory family festival garden gorilla guitar hamburger helicopter
    holiday honey hospital hotel island jacket jungle kangaroo lemon library lion magazine
    magnet market microphone monkey morning mountain music newspaper ocean october orange
    painting pencil penguin planet pocket potato pyramid rainbow river robot sandwich soldier
    station sugar summer tiger tomato tornado umbrella uniform universe village volcano water
    window winter yellow
"""
WORDS = _WORDS.split()

ANY_TWO = Expected(f"(?:(?:{'|'.join(WORDS)}) ){{2}}", head_start=12)
"""The recogniser is never told which two are wanted, so the right pair must beat every other."""


def draw() -> str:
    return ", ".join(secrets.SystemRandom().sample(WORDS, 2))
