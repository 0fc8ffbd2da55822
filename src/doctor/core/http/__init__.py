"""The two HTTP doors: routes, input, errors, authentication."""
