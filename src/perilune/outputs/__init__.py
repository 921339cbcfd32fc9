"""Films, charts, web pages and exports."""
