"""Several models, or one model's variants, in one table."""
