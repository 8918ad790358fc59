"""All that knows how xDSL is built inside. No other code may touch its private fields."""
