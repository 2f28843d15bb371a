"""One split: tune, fit, encode and score."""
