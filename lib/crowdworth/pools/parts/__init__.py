"""The parts of `CrowdPool`, from the table of forecasts up to the fitted model."""
