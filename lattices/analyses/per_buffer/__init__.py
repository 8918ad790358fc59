"""Dense analyses whose state has a fact for each buffer."""
