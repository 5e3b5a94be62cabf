"""An example plugin: glasses that see one colour, and a tool that dims a lamp."""

from earsight_drivers.kinds import Kind

KIND = Kind(
    "acme:ADDRESS",
    {"camera": "acme_glasses.driver:Acme"},
    service="0000ac3e-0000-1000-8000-00805f9b34fb",
)
