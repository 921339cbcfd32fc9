"""Films, charts and web pages."""
