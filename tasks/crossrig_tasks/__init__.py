"""What targets share: the model pipeline, toolchains and measuring."""
