"""For each method, the rows that hold a reference function against its JAX twin. `Twin` is a row."""
