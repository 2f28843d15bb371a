"""Photographs and words, the encoders that turn them into features, and the store of those features."""
