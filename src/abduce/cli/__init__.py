"""The commands, which only call the API."""
