"""Find the policy's terms, however they are spelt."""
