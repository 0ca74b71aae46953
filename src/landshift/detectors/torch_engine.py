"""A bundle's network in torch."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray

from landshift.bundles.bundle import WEIGHTS_FILE, Bundle, open_bundle
from landshift.errors import ModelError
from landshift.nn import load
from landshift.nn.devices import choose_device, for_inference, has_bfloat16
from landshift.nn.scoring import Scorer

_one_at_a_time_on_the_gpu = threading.Lock()


@dataclass(frozen=True)
class TorchEngine:
    folder: Path
    version: int
    device: torch.device
    bfloat16: bool
    threads: int = field(compare=False)
    """For each tile. The tiler's threads are the parallelism, unless there is only one tile."""

    @property
    def settled(self) -> Mapping[str, str]:
        return {"engine": "torch", "precision": "bfloat16" if self.bfloat16 else "float32", "device": self.device.type}

    def run(self, before: NDArray[Any], after: NDArray[Any]) -> Mapping[str, NDArray[Any]]:
        if self.device.type == "cpu":
            with _on_threads(self.threads):
                return self._answers(before, after)
        try:
            with _one_at_a_time_on_the_gpu:
                return self._answers(before, after)
        except torch.OutOfMemoryError as error:
            raise ModelError("The GPU ran out of memory. Free it, or use --device cpu.") from error

    @torch.inference_mode()
    def _answers(self, *dates: NDArray[Any]) -> dict[str, NDArray[Any]]:
        scorer, autocast = _scorer(self)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=autocast):
            answers = scorer(*(torch.from_numpy(date).to(self.device) for date in dates))
        return {name: answer.cpu().numpy() for name, answer in zip(("score", "kind"), answers, strict=False)}


@contextmanager
def _on_threads(count: int) -> Iterator[None]:
    """Sums may round otherwise on another number of them. A single worker is the caller, whose number is put back."""
    if (usual := torch.get_num_threads()) != count:
        torch.set_num_threads(count)
    try:
        yield
    finally:
        if usual != count and threading.current_thread() is threading.main_thread():
            torch.set_num_threads(usual)


def open_torch_engine(bundle: Bundle, device: str, precision: str, one_tile: bool) -> TorchEngine:
    chosen, weights = choose_device(device), bundle.folder / WEIGHTS_FILE
    bfloat16 = has_bfloat16(chosen) if precision == "auto" else precision == "bfloat16"
    engine = TorchEngine(
        bundle.folder.absolute(),
        weights.stat().st_mtime_ns if weights.exists() else 0,
        chosen,
        bfloat16,
        torch.get_num_threads() if one_tile else 1,
    )
    _scorer(engine)  # here, so that the workers do not each load it
    return engine


@lru_cache(maxsize=1)
def _scorer(engine: TorchEngine) -> tuple[Scorer, bool]:
    """With whether it needs autocast to run in bfloat16."""
    net, number_type = for_inference(load(engine.folder), bfloat16=engine.bfloat16)
    scorer = Scorer(net, open_bundle(engine.folder).card.normalisation, number_type).to(engine.device)
    return scorer, engine.bfloat16 and number_type != torch.bfloat16
