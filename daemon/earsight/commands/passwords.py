"""The words with which a wearer approves. Each is long, and unlike the rest even at 8 kHz."""

import secrets

_WORDS = (
    "alligator ambulance animal apartment avocado banana basketball bicycle blanket butterfly "
    "calendar camera capital captain chocolate company computer crocodile diamond dinosaur doctor "
    "dragon eagle elephant engine envelope factory family festival garden giant gorilla guitar "
    "hamburger helicopter holiday honey hospital hotel island jacket jungle kangaroo lemon "
    "library lion magazine magnet market microphone monkey morning mountain museum music "
    "newspaper ocean october orange painting pencil penguin piano planet pocket potato president "
    "pyramid rainbow river robot sandwich saturday soldier spider station sugar summer telephone "
    "tiger tomato tornado umbrella uniform universe village violin volcano water window winter "
    "yellow"
)
WORDS = _WORDS.split()

ANY_TWO = f"(?:(?:{'|'.join(WORDS)}) ){{2}}"
"""The recogniser is never told which two are wanted, so it cannot lean towards them."""


def draw() -> str:
    return ", ".join(secrets.SystemRandom().sample(WORDS, 2))
