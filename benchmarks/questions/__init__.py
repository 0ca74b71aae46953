"""Model-labelled questions for the chat, with answers worked out from the map."""
