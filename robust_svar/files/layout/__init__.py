"""Where a table starts and ends among the cells, what names its columns, and which way its times run."""
