"""Reaching a device: on this machine, under an emulator, or through adb or ssh."""
