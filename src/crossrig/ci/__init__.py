"""Planning a CI run from the registry, and speaking to GitHub Actions."""
