"""The Triton scan and both Mamba networks on a CUDA GPU: python -m benchmarks.gpu"""

import torch
from torch.nn import functional
from triton.testing import do_bench

from landshift.nn import build
from landshift.nn.scan import ScanWeights, four_way_scan, gpu
from landshift.nn.scan.dispatch import disagreement

BATCH = 16
CUDA = torch.device("cuda")


def scan_row(name: str, channels: int, rank: int, states: int) -> str:
    """At the first stage of a batch of 256 px pairs."""
    error = disagreement(gpu.scan, CUDA, states, (2, 33, 31, channels))
    x = torch.randn(2 * BATCH, 64, 64, channels, device=CUDA)
    coefficients = torch.randn(*x.shape[:3], 4, rank + 2 * states, device=CUDA)
    step_weight, step_bias, decay, skip = (
        torch.randn(4, channels, *last, device=CUDA) for last in ((rank,), (), (states,), ())
    )
    weights = ScanWeights(step_weight, step_bias, -decay.exp(), skip)
    scan_ms = do_bench(lambda: four_way_scan(x, coefficients, weights))
    # A copy reads and writes each byte, so half of the scan's inputs and output is the same traffic.
    traffic = torch.empty(x.numel() + coefficients.numel() // 2, device=CUDA)
    copy_ms = do_bench(traffic.clone)
    return f"| {name} | {error:.1e} | {scan_ms:.2f} | {copy_ms:.3f} |"


def step_row(name: str) -> str:
    net = build(name).to(CUDA, memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(net.parameters(), fused=True)
    before, after = torch.randn(2, BATCH, 3, 256, 256, device=CUDA)
    label = torch.randint(2, (BATCH, 256, 256), device=CUDA)

    def step() -> None:
        with torch.autocast("cuda", torch.bfloat16):
            heads = net.training_logits(before, after) if hasattr(net, "training_logits") else [net(before, after)]
        optimiser.zero_grad()
        sum(functional.cross_entropy(logits.float(), label) for logits in heads).backward()
        optimiser.step()

    step()
    torch.cuda.reset_peak_memory_stats()
    return f"| {name} | {do_bench(step, warmup=200, rep=800):.0f} | {torch.cuda.max_memory_allocated() / 1e9:.1f} |"


def main() -> None:
    print(torch.cuda.get_device_name(), "torch", torch.__version__)
    print("| Scan of | Largest relative error, with gradients | ms | A copy of the same bytes, ms |\n|---|---|---|---|")
    print(scan_row("MambaBCD", 192, 6, 1), scan_row("SynerCD", 32, 1, 16), sep="\n", flush=True)
    print(f"\n| Training step, batch {BATCH} | ms | Peak GB |\n|---|---|---|")
    print(step_row("mambabcd-tiny"), flush=True)
    print(step_row("synercd"), flush=True)


if __name__ == "__main__":
    main()
