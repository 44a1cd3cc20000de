"""What a writer's formulas mean in the problem's own symbols."""
