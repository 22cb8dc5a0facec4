"""Put the check in front of a program's own way of sending."""
