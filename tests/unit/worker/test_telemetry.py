import subprocess
import sys


def test_onnx_runtime_keeps_no_id_and_no_events_to_upload(tmp_path):
    """With telemetry on, importing it is enough to make both, under ~/.cache/Microsoft."""
    load = "from earsight.worker.model_cache import onnx_options; onnx_options()"
    subprocess.run([sys.executable, "-c", load], env={"HOME": tmp_path}, check=True)
    assert list(tmp_path.iterdir()) == []
