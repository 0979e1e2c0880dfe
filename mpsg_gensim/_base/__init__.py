"""Settings, checks and threads, which every layer uses."""
