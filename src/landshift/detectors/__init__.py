"""Everything that scores change, behind one protocol."""
