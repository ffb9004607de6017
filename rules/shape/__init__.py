"""What is known of sizes, and how it travels."""
