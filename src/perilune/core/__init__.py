"""What every layer needs: errors, settings, and files."""
