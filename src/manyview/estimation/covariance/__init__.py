"""What a fit's residuals say of how its errors depend on each other, and of its error bars."""
