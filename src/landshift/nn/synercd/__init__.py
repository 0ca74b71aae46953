"""SynerCD, with each of its paper's ablations as a setting. Modules have the names of the official code."""
