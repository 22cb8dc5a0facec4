"""What a program would send, and to whom. `gate run` and the agent hook share it."""
