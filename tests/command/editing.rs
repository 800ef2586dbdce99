//! What `edit` picks, changes and leaves alone.
