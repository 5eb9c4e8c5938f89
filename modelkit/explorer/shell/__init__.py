"""What every page is built from: settings and links, widgets, waiting, and scripts."""
