"""Turns JSON into text: candidate kernels and the tuned header."""
