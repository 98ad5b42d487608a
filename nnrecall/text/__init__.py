"""Reading lines of text: fonts, teaching, lines, and the display reader."""
