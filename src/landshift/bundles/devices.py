"""Where a model may be asked to run."""

from landshift.errors import SettingError


def check_device(name: str) -> None:
    if name not in ("auto", "cpu", "cuda"):
        raise SettingError(f"--device {name} is not known. Choose auto, cpu or cuda.")
