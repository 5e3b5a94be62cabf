"""Messages to the contacts that the owner has named."""
