"""The benchmark. doc/benchmarks.md gives the method."""
