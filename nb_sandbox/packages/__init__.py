"""A sandbox's Python and packages: one builder, one cache, and the ways that lead to them."""
