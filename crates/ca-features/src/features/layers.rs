//! Layers that must be worked out over the whole map before any cell of them can be read.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::{ByteLayer, Cover, PyramidLevel};
use ca_core::{Connectivity, Landscape, NODATA, Patches, Result, row_major};

pub(super) const LEVELS: u8 = 8;

pub(super) fn log_sizes(patches: &Patches) -> Vec<u8> {
    patches.sizes().iter().map(|&size| (8.5 + 8.0 * (size as f32).log2()) as u8).collect()
}

pub(super) fn own_patch_sizes(landscape: &Landscape) -> Result<ByteLayer> {
    let mut sizes = Array2::zeros(landscape.grid().shape());
    for class in 0..landscape.legend().classes().len() as u8 {
        let patches = Patches::find(landscape.map(), Connectivity::Four, |&found| found == class)?;
        let log_sizes = log_sizes(&patches);
        sizes.outer_iter_mut().into_par_iter().enumerate().for_each(|(row, line)| {
            let line = line.into_slice().expect("the array is in row-major order");
            patches.row(row).iter().for_each(|run| line[run.cols()].fill(log_sizes[run.patch()]));
        });
    }
    Ok(ByteLayer(sizes))
}

pub(super) fn tenure(landscape: &Landscape, cover: Cover) -> Result<Option<ByteLayer>> {
    let years = landscape.past().years().into_iter().filter(|&year| year < landscape.year());
    let maps = years.map(|year| landscape.past().map(year)).collect::<Result<Vec<_>>>()?;
    if maps.is_empty() {
        return Ok(None);
    }
    let (maps, cols): (Vec<_>, _) = (maps.into_iter().map(row_major).collect(), landscape.grid().cols());
    let classes = cover.classes(landscape.legend());
    let mut shares = Array2::zeros(landscape.grid().shape());
    shares
        .as_slice_mut()
        .expect("the array is in row-major order")
        .par_chunks_mut(cols)
        .enumerate()
        .for_each(|(row, line)| {
            let (mut held, mut known) = (vec![0u32; cols], vec![0u32; cols]);
            for map in &maps {
                let line = &map[row * cols..];
                held.iter_mut()
                    .zip(line)
                    .for_each(|(held, &class)| *held += u32::from(classes.contains(class)));
                known.iter_mut().zip(line).for_each(|(known, &class)| *known += u32::from(class != NODATA));
            }
            line.iter_mut()
                .zip(held)
                .zip(known)
                .for_each(|((share, held), known)| *share = (100 * held / known.max(1)) as u8);
        });
    Ok(Some(ByteLayer(shares)))
}

pub(super) fn pyramid(marks: &ByteLayer) -> Vec<PyramidLevel> {
    PyramidLevel::pyramid(marks.0.dim(), LEVELS, |row, values| {
        values.iter_mut().zip(marks.row(row)).for_each(|(value, &mark)| *value = mark.into());
    })
}

/// Observed over expected gain. A cell was expected to change as often as others with as many neighbours of
/// the cover did, so that growth beside a town is not counted as unusual.
pub(super) fn growth_ratio(
    landscape: &Landscape,
    earlier: ArrayView2<'_, u8>,
    cover: Cover,
    gained: &ByteLayer,
) -> Vec<Arc<PyramidLevel>> {
    const RADIUS: usize = 3;
    const COUNTS: usize = (2 * RADIUS + 1).pow(2);
    let classes = cover.classes(landscape.legend());
    let (rows, cols) = earlier.dim();
    let was = ByteLayer::of(earlier, earlier, |then, _| classes.contains(then));
    // 0 where the cell could not gain; else 1 more than its count of neighbours.
    let mut kinds = ByteLayer::of(landscape.map(), earlier, |_, then| !classes.contains(then));
    let tally = kinds.0.outer_iter_mut().into_par_iter().enumerate().map_init(
        || vec![0.0; cols],
        |counts, (row, mut kinds)| {
            was.count(row, 0..cols, RADIUS, counts);
            let mut tally = [[0u64; 2]; COUNTS + 1];
            for ((kind, &count), &gained) in kinds.iter_mut().zip(&*counts).zip(gained.row(row)) {
                *kind *= count as u8 + 1;
                tally[usize::from(*kind)][usize::from(gained)] += 1;
            }
            tally
        },
    );
    let tally = tally.reduce(
        || [[0; 2]; COUNTS + 1],
        |a, b| std::array::from_fn(|i| [a[i][0] + b[i][0], a[i][1] + b[i][1]]),
    );
    let rates = tally.map(|[stayed, gained]| gained as f32 / (stayed + gained).max(1) as f32);
    let expected = PyramidLevel::pyramid((rows, cols), LEVELS, |row, values| {
        values.iter_mut().zip(kinds.row(row)).for_each(|(value, &kind)| *value = rates[usize::from(kind)]);
    });
    // Half the map's mean gain on both sides keeps land without change near zero, whatever the period's length.
    let prior = 0.5 * tally.iter().map(|counts| counts[1]).sum::<u64>().max(1) as f32
        / tally[1..].iter().flatten().sum::<u64>().max(1) as f32;
    let ratio = |observed: f32, expected: f32| ((observed + prior) / (expected + prior)).ln();
    pyramid(gained)
        .iter()
        .zip(&expected)
        .map(|(observed, expected)| Arc::new(observed.zip(expected, ratio)))
        .collect()
}
