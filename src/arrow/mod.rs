//! Messages as Arrow record batches and Parquet.
