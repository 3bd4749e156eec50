"""One module a page, each with a `draw(ctx)`."""
