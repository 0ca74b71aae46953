"""Area that can be defended: drawing points to check, and estimating from their labels."""
