"""The learners. Each is handed a simulator, and knows no mission."""
