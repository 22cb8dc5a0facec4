"""`gate relay`: an SMTP server that talks to the next hop in step with its client, and checks each message between."""
