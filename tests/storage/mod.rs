//! Everything that reads paths, over a storage that is not the disk.

mod memory;
mod patterns;
mod reading;
mod tasks;
