"""A page as copies of the examples plus flips. `restore`, `read` and `find` share this search."""
