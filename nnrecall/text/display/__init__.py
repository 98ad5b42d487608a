"""Reading seven-segment displays, with no model."""
