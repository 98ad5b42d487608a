"""From a picture to a verdict: candidates, the search for them, the engine, and the sure rule."""
