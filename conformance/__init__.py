"""What it means for the reference and its JAX port to agree."""
