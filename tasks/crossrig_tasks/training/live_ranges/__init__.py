"""The encoder that learns from LLVM's live ranges."""
