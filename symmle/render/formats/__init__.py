"""One writer for each format. The markup itself is in templates/formats/."""
