//! ERDAS Imagine's `.img` rasters, in the Hierarchical File Architecture.

mod blocks;
mod header;
mod projection;
mod tree;

pub(crate) use header::Erdas;
