"""Saying which example may lie where: in place, anywhere, or drawn anew."""
