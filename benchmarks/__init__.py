"""Commands that print the figures in docs/benchmarks.md."""
