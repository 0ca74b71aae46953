"""The planner that a language model drives."""
