"""No library reports on an install to its makers."""

import os
import subprocess
import sys

RUN_A_MODEL = """
import numpy
from knowledge.models.int8_matrix import Int8Matrix, as_onnx

Int8Matrix(as_onnx(numpy.ones((1, 1), numpy.int8))).dot(numpy.ones((1, 1)))
"""


def test_onnx_runtime_keeps_no_device_id_and_queues_no_report(tmp_path):
    variables = {"HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", RUN_A_MODEL], env=variables, check=True)
    assert list(tmp_path.rglob("*")) == []
