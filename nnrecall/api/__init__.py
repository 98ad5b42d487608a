"""Everything that a command does, short of printing."""
