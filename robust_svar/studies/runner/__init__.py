"""Running a study: its replications, the store that it resumes from, and its description in a TOML file."""
