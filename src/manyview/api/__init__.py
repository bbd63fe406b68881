"""What Python programs call and get back. It computes nothing itself."""
