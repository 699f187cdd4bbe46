//! Scoring a map that any tool simulated.

use ca_core::{ClassSet, Error};
use ca_io::MapSet;
use ca_metrics::{Comparison, Scores};

use crate::Result;

/// Compares the third of `maps`, which was simulated from the first, with the second, which was observed. With `urban`
/// codes, only their gain is scored, and their pattern is measured.
///
/// # Errors
/// If there are not three maps, no cell has data in all of them, or no map has one of the `urban` codes.
pub fn score(maps: &MapSet, urban: &[i64]) -> Result<Scores> {
    let [start, observed, simulated] = &maps.maps[..] else {
        return Err(Error::setting("maps", maps.maps.len(), "three: start, observed and simulated").into());
    };
    let mut comparison =
        Comparison::new(start.view(), observed.view(), simulated.view())?.with_legend(&maps.legend);
    if !urban.is_empty() {
        let classes: ClassSet = urban.iter().filter_map(|&code| maps.legend.index_of(code)).collect();
        if classes.is_empty() {
            let codes: Vec<_> = maps.legend.classes().iter().map(|class| class.code).collect();
            let expected = format!("among the maps' codes, {codes:?}");
            return Err(Error::setting("urban", format!("{urban:?}"), expected).into());
        }
        comparison = comparison.urban_gain(&classes);
    }
    Ok(comparison.scores(&maps.georeference.grid()?)?)
}
