"""Finding the stored picture that accounts for a new one. `explain` holds the rule."""
