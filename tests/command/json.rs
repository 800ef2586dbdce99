//! The keys of `--json`.
