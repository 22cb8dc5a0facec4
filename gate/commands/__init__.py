"""What a command line would send, and to whom. `gate run` and the agent hook share this one reading."""
