"""What the dashboard's pages show: queries of the store, and whatever must be worked out."""
