"""Running a measured command: alone, or in a duet."""
