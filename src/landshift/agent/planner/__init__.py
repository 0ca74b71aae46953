"""The embedded planner: words -> tokens -> phrases -> clauses -> queries -> tool calls."""
