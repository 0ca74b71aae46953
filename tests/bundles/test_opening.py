import json
import os
import subprocess
import sys

import pytest

from landshift.bundles.bundle import open_bundle
from landshift.bundles.runtime import open_session
from landshift.errors import ModelError


def test_a_folder_without_a_card_is_no_bundle(tmp_path):
    with pytest.raises(ModelError, match="is not a model bundle"):
        open_bundle(tmp_path)


@pytest.mark.parametrize("fault", [{"format": 2}, {"threshold": 1.5}, {"script": "run.py"}])
def test_a_faulty_card_names_its_key(tmp_path, fault):
    (tmp_path / "model.json").write_text(json.dumps(open_bundle("buildings").card.model_dump() | fault))
    with pytest.raises(ModelError, match=f"{next(iter(fault))}: "):
        open_bundle(tmp_path)


@pytest.mark.parametrize("kept_bytes", [None, 0, 100_000])
def test_a_missing_or_truncated_graph_is_named(tmp_path, kept_bytes):
    file = tmp_path / "model.onnx"
    if kept_bytes is not None:
        file.write_bytes((open_bundle("buildings").folder / "model.onnx").read_bytes()[:kept_bytes])
    with pytest.raises(ModelError, match=r"model\.onnx (cannot be read|is damaged)"):
        open_session(file)


def test_telemetry_is_off_before_onnx_runtime_loads():
    code = """
import os, sys
sys.addaudithook(
    lambda event, args: event == "import" and args[0] == "onnxruntime" and print(os.environ["ORT_DISABLE_TELEMETRY"])
)
import landshift.bundles.runtime
"""
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split() == ["1"]
