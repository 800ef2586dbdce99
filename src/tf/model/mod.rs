//! Graphs and saved models.
