"""Pictures and sound in a JSON body."""

import base64
import json
import random

import pytest
from pydantic import TypeAdapter, ValidationError

from earsight.api.routes.conversation import Ask

ASK = TypeAdapter(Ask)
ESCAPES = ("/", r"\/"), ("+", r"\u002B"), ("=", r"\u003d"), ("A", r"\u0041")
"""Android's, .NET's and Gson's writers make the first three."""


@pytest.mark.parametrize("seed", range(40))
def test_a_picture_arrives_whole_however_its_json_is_written(seed):
    chance = random.Random(seed)
    image = chance.randbytes(chance.choice([0, 1, 100, 49_152, 300_000]))
    written = json.dumps(chance.choice([base64.b64encode, base64.encodebytes])(image).decode())
    for sign, escape in chance.sample(ESCAPES, chance.randint(0, 4)):
        written = written.replace(sign, escape)
    text = chance.choice(["What?", 'It says "image": "AAAA" here', "image", "ends in \\"])
    key = chance.choice(['"image":', '"image"\r\n : ', r'"\u0069mage":'])
    fields = chance.sample([f'"text": {json.dumps(text)}', key + written], 2)
    body = ASK.validate_json(f"{{{', '.join(fields)}}}".encode())
    assert (body.text, body.image) == (text, image)


def test_sound_and_picture_keep_apart():
    body = ASK.validate_json(b'{"audio": "AAECAw==", "image": "BAU="}')
    assert (body.audio, body.image) == (bytes(range(4)), bytes([4, 5]))


@pytest.mark.parametrize("image", [b'"AA\\"AA"', b'"AA\\xAA"', b'"AA\xff"', b'"AA!A"', b'"AAAA'])
def test_what_is_not_base64_is_refused(image):
    with pytest.raises(ValidationError):
        ASK.validate_json(b'{"text": "What?", "image": %s}' % image)
