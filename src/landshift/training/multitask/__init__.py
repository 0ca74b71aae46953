"""Learning masks and sentences at once: how their losses are weighed and their gradients joined."""
