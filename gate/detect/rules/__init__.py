"""Load the built-in rules, and find what they describe."""
