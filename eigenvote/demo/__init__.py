"""Generated objects and scenes, for the demo, the tests, the figures and the benchmarks."""
