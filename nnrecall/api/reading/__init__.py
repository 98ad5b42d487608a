"""How a line is read: the font, the search for the best cuts, and the verdicts."""
