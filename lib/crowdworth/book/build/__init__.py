"""What joins the notebooks to the book: papermill on one side, Sphinx on the other."""
