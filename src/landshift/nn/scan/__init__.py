"""The selective scan of Mamba over an image, in four directions, behind one function."""

from landshift.nn.scan.dispatch import four_way_scan, use_scan
from landshift.nn.scan.operands import ScanWeights

__all__ = ["ScanWeights", "four_way_scan", "use_scan"]
