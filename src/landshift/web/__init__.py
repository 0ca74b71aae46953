"""The web app: a map with its chat, and a page for writing captions."""
