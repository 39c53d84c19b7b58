"""`crossrig report`: a history as one HTML page."""
