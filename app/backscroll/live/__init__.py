"""What the engine and every driver offer to whoever holds a conversation with them."""
