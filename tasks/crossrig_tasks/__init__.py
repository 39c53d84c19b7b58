"""What targets share: task types, devices, the model pipeline, benchmarks and training."""
