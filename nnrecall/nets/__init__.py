"""Small convolutional nets on NumPy, and the weights that `python -m training` makes for them."""
