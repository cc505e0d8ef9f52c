"""The hot kernels in JAX. Each has the module and the name of its twin in `reference`."""
