"""The benchmarks. tests/bench/run starts one."""
