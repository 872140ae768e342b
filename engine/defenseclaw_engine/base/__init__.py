"""What any program needs: errors, text, paths, files and the data folder."""
