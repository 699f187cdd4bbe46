//! Tests across crates.
#![cfg(test)]

mod misaligned_twin;
mod real_cities;

mod validation;
