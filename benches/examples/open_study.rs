//! Opens the study named on the command line and prints the seconds that took, for `scripts/time_reading.py`.

use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: open_study STUDY")?;
    let start = Instant::now();
    let study = landca::Study::open(path)?;
    println!("{}", start.elapsed().as_secs_f64());
    std::hint::black_box(study);
    Ok(())
}
