"""Master curves: views that collapse onto one curve, once each is shifted."""
