"""`report`: a history as one page that needs no network."""
