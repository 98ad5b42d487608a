"""From a picture to a verdict: proposals, the engine, the judge and the sure rule."""
