"""Our checks of the study's claims. They draw from NumPy's generator, which is far faster."""
