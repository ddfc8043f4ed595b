"""The steps that rules call. Each imports its heavy libraries only when it runs."""
