"""Speed and memory, as ratios measured in one run on generated data. `make bench` runs them."""
