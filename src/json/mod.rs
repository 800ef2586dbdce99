//! The canonical JSON mapping.
