"""What every layer uses: errors, options, files, digests, the cache and compiled functions."""
