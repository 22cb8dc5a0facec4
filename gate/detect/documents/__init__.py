"""Find what a draft has from the policy's documents."""
