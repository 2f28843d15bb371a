"""Photographs and words: their encoders, and the features that those gave."""
