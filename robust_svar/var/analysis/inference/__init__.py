"""How far the data pin a VAR down: coefficient intervals, Granger tests, and draws for bands."""
