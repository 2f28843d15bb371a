"""From a config to the fits and scores to do."""
