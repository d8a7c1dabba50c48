"""The log as tables. `adapters/outbound/parquet` writes them."""
