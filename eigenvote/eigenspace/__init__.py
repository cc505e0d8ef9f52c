"""Training and running the eigenspace detectors."""
