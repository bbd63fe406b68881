"""What a user asks for: options, laws as they are typed or named, and their values' scopes."""
