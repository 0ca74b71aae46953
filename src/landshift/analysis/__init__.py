"""From a change map to regions, areas and sentences."""
