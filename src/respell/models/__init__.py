"""The normalizers. No family imports another."""
