"""What the browser shows. These modules only display a tab's desk, and call it."""
