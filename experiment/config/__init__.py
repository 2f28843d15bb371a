"""A config's keys, and reading YAML into them."""
