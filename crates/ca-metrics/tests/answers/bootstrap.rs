use ca_core::Stream;
use ca_metrics::{Blocks, Interval};
use ndarray::Array2;

use crate::{assert_close, compare, drawn};

/// Every cell changes, and each 8x8 block is wholly hit if `is_hit` holds for its number.
fn blocks(is_hit: impl Fn(u64) -> bool) -> Blocks {
    let simulated =
        Array2::from_shape_fn((160, 160), |(row, col)| is_hit((row / 8 * 20 + col / 8) as u64).into());
    compare(&[Array2::zeros((160, 160)), Array2::ones((160, 160)), simulated]).blocks_of(8).unwrap()
}

/// The normal interval for the share of 400 independent blocks, which is eight times that for their cells.
#[track_caller]
fn assert_binomial(found: Interval) {
    let margin = 1.96 * (found.estimate * (1.0 - found.estimate) / 400.0).sqrt();
    assert_close(Some(found.low), found.estimate - margin, 0.15 * margin);
    assert_close(Some(found.high), found.estimate + margin, 0.15 * margin);
}

#[test]
fn the_interval_reflects_the_number_of_blocks_and_not_of_cells() {
    let model = blocks(|block| Stream::new(1, "hits").uniform(block) < 0.3);
    let interval = model.figure_of_merit(7).unwrap();
    assert_eq!(Some(interval.estimate), model.total().figure_of_merit());
    assert_binomial(interval);
    assert_eq!(model.figure_of_merit(7), Some(interval));
}

#[test]
fn pairing_shows_a_small_steady_lead_that_separate_intervals_hide() {
    let (better, worse) = (blocks(|block| block < 220), blocks(|block| block < 200));
    assert!(better.figure_of_merit(1).unwrap().low < worse.figure_of_merit(1).unwrap().high);
    assert_binomial(better.lead_over(&worse, 1).unwrap().unwrap());

    let lucky = blocks(|block| block >= 180).lead_over(&worse, 1).unwrap().unwrap();
    assert!(lucky.low < 0.0 && lucky.estimate > 0.0);
    assert_eq!(worse.lead_over(&worse, 1).unwrap(), Some(Interval { estimate: 0.0, low: 0.0, high: 0.0 }));
}

#[test]
fn too_few_blocks_with_change_give_no_interval() {
    let maps = ["000000000", "111111100", "111000000"].map(|row| drawn(&[row]));
    assert_eq!(compare(&maps).blocks_of(1).unwrap().figure_of_merit(1), None);
}
