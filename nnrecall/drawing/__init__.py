"""Pictures and traces for people to look at."""
