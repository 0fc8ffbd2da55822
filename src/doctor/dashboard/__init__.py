"""The web page for operators. It only reads, and only through the API."""
