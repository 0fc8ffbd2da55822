class ProfileError(Exception):
    """Its text is for the user."""
