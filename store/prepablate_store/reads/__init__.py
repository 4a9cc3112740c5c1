"""The product's own queries. Each takes a `Reader`, as given by `Store.read`."""
