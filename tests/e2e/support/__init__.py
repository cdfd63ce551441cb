"""What the end-to-end tests and the benchmark share: programs, servers, and the screens in a user's terms."""
