"""The macOS sandbox, made with Seatbelt."""
