"""From the bytes of a CSV, Excel or Parquet file to its cells."""
