"""The relay's limits. docs/relay.md states them."""

MESSAGE_BYTES = 100 << 20  # a 50 MB attachment is 69 MB once encoded
LARGE_BYTES = 1 << 20  # a smaller message never waits for a larger one, and is never refused for want of room
HELD_BYTES = 512 << 20  # all the messages that are in memory at once
COMMAND_BYTES = 16 << 10  # an OAuth token is a command of several kB
RECIPIENTS = 1000

CONNECTIONS = 200
STRANGERS_PER_ADDRESS = 10  # connections that have yet to log in
FAILED_LOGINS = 3
WORKERS = 4
WORKERS_FOR_LARGE = 2

IDLE_SECONDS = 300.0
LOGIN_SECONDS = 60.0
UPLOAD_SECONDS = 1800.0
CHECK_SECONDS = 90.0  # Postfix gives a filter 100
REPLY_SECONDS = 60.0
DELIVERY_SECONDS = 600.0  # as RFC 5321 asks: to give up sooner invites duplicates
QUIT_SECONDS = 1.0  # once the relay is stopping
SHUTDOWN_SECONDS = 120.0
