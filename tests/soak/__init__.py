"""The fault run: many drivers, few peers, and seeded kills. doc/benchmarks.md gives the method."""
