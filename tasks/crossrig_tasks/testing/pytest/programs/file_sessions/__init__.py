"""Running each test file as a pytest session of its own, for `incremental: true`.

This runs under the user's Python, as `crossrig_file_sessions`. So it imports only itself, and by relative names.
"""
