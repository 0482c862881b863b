"""What nb-sandbox is measured beside."""
