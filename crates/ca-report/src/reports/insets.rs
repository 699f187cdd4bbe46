//! The same few places, enlarged, as observed and under each model.

use ca_core::{NODATA, Role, Scope};
use ca_study::{Attempt, Trial};
use ndarray::{Array2, ArrayView2, Zip, s};

use crate::chart::Insets;
use crate::palette::{BACKGROUND, GREY, INK, class_colours, standing_out_from};
use crate::text::brief;
use crate::{Chart, Page};

const PLACES: usize = 6;
/// Only the first models are shown.
const MAX_MODELS: usize = 9;
/// The most pixels along a side of the map that shows where a place is.
const LOCATOR_SIDE: usize = 72;

pub(super) fn section(page: &mut Page, trial: &Trial, attempts: &[(&str, &Attempt)], of_period: &str) {
    let grid = trial.start().grid();
    let side = (grid.cell_count().isqrt() / 6).clamp(16, 80).min(grid.rows()).min(grid.cols());
    let places = places(trial, side);
    let legend = trial.start().legend();
    let count = legend.classes().len();
    // Four more categories must fit in a byte.
    if places.is_empty() || count > 250 {
        return;
    }
    let colours = class_colours(legend);
    let is_urban_only = trial.scope() == Scope::Urban;
    let new = (if is_urban_only { "new urban land" } else { "" }, standing_out_from(&colours));
    let more = [new, ("", BACKGROUND), ("", GREY), ("", INK)].map(|(name, colour)| (name.to_owned(), colour));
    let categories: Vec<_> =
        legend.classes().iter().map(|class| class.name.clone()).zip(colours).chain(more).collect();
    let [new, land, city, mark] = [0, 1, 2, 3].map(|more| (count + more) as u8);
    let urban = legend.classes_of(Role::Urban);
    let [width, height] = grid.cell_size();

    page.section("Insets").text(format!(
        "The squares of {} km in which most land really changed, kept apart from each other. No model had a say in the choice.",
        brief(side as f64 * width / 1000.0)
    ));
    let (from, to) = trial.period();
    for ((top, left), number) in places.into_iter().zip(1..) {
        let window = s![top..top + side, left..left + side];
        let cut = |map: ArrayView2<'_, u8>| {
            let is_new = |then, now| is_urban_only && trial.transitions().outcome(then, now) == Some(true);
            Zip::from(trial.start_map().slice(window))
                .and(map.slice(window))
                .map_collect(|&then, &now| if is_new(then, now) { new } else { now })
        };
        let mut maps = vec![
            (format!("start {from}"), cut(trial.start_map())),
            (format!("observed {to}"), cut(trial.observed())),
        ];
        maps.extend(
            attempts.iter().take(MAX_MODELS).map(|&(name, own)| (name.to_owned(), cut(own.simulated.view()))),
        );
        let step = grid.rows().max(grid.cols()).div_ceil(LOCATOR_SIDE);
        let overlaps =
            |pixel: usize, first: usize| (first / step..=(first + side - 1) / step).contains(&pixel);
        let locator =
            Array2::from_shape_fn((grid.rows().div_ceil(step), grid.cols().div_ceil(step)), |(row, col)| {
                match trial.start_map()[(row * step, col * step)] {
                    _ if overlaps(row, top) && overlaps(col, left) => mark,
                    NODATA => NODATA,
                    class => {
                        if urban.contains(class) {
                            city
                        } else {
                            land
                        }
                    }
                }
            });
        let insets = Insets { categories: categories.clone(), maps, locator, aspect: height / width };
        let caption = format!("Rows {top} to {}, and columns {left} to {}.", top + side - 1, left + side - 1);
        page.chart(Chart::insets(format!("Inset {number}{of_period}"), insets).caption(caption));
    }
}

/// The north-west corners of the squares that hold the most observed change and do not touch.
fn places(trial: &Trial, side: usize) -> Vec<(usize, usize)> {
    let (rows, cols) = trial.start_map().dim();
    let mut changed = Array2::<u32>::zeros((rows / side, cols / side));
    Zip::indexed(trial.start_map()).and(trial.observed()).for_each(|(row, col), &then, &now| {
        if then != now
            && let Some(count) = changed.get_mut((row / side, col / side))
        {
            *count += u32::from(trial.transitions().outcome(then, now) == Some(true));
        }
    });
    let mut squares: Vec<_> = changed.indexed_iter().filter(|(_, count)| **count > 0).collect();
    squares.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let mut chosen: Vec<(usize, usize)> = Vec::new();
    for ((row, col), _) in squares {
        if chosen.len() < PLACES
            && chosen.iter().all(|other| row.abs_diff(other.0).max(col.abs_diff(other.1)) > 1)
        {
            chosen.push((row, col));
        }
    }
    chosen.into_iter().map(|(row, col)| (row * side, col * side)).collect()
}
