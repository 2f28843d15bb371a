"""The methods that a config can name, built in or plugged in."""
