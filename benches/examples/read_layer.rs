//! Reads the layer named on the command line, and prints the seconds that took and its number of valid cells or of
//! features, for `scripts/time_formats.py`.

use std::time::Instant;

use landca::io::{Raster, Vector, VectorOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: read_layer FILE")?;
    let start = Instant::now();
    let count = match Vector::recognises(&path) {
        true => Vector::open(&path, &VectorOptions::default())?.summary().features as u64,
        false => Raster::open(&path)?.read_codes()?.counts().iter().map(|(_, cells)| cells).sum(),
    };
    println!("{} {count}", start.elapsed().as_secs_f64());
    Ok(())
}
