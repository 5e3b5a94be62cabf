"""A headless daemon that lets smart glasses hear, see and act through Gemini Live."""

import os

__version__ = "0.2.0"

# The arrays here are tiny. Pools of threads would cost memory, and make the speech detector spin
# for ten times the CPU that it needs. Libraries read these as they load.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_THREAD_LIMIT", "1")

# Or pydantic would read a file of every installed package, in search of plugins.
os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")

# ONNX Runtime's Linux build reports to Microsoft, under an id for this host, unless it finds this.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
