//! Intensity analysis: how fast land changed, by interval, category and transition.

use std::num::NonZeroU32;

use ndarray::{Array1, Array2, Axis};

use crate::{TransitionMatrix, ratio};

/// The intensities of one interval, as fractions a year, after
/// [Aldwaik and Pontius (2012)](https://doi.org/10.1016/j.landurbplan.2012.02.010), whose symbols are given.
///
/// Lists are by class index. A value is `None` where the land that it is a share of does not exist.
///
/// ```
/// use ca_metrics::{Intensities, TransitionMatrix};
///
/// let matrix = TransitionMatrix::from_amounts(ndarray::array![[60.0, 20.0], [0.0, 20.0]])?;
/// let found = Intensities::new(&matrix, 10.try_into()?);
/// assert_eq!((found.interval, found.gain[1], found.loss[0]), (Some(0.02), Some(0.05), Some(0.025)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Intensities {
    /// `S`: change over all land. A class is *active* if its gain or loss is above this, and else *dormant*.
    pub interval: Option<f64>,
    /// `G`: a class's gain over its size at the end.
    pub gain: Vec<Option<f64>>,
    /// `L`: a class's loss over its size at the start.
    pub loss: Vec<Option<f64>>,
    /// `R`, as `[from, to]`: a transition over the size of `from` at the start. The gain of `to` *targets* `from` if
    /// this is above its `uniform_gain`, and else *avoids* it. The diagonal is `None`.
    pub transition_gain: Array2<Option<f64>>,
    /// `W`: a class's gain over all other land at the start.
    pub uniform_gain: Vec<Option<f64>>,
    /// `Q`, as `[from, to]`: a transition over the size of `to` at the end, to set beside the `uniform_loss` of `from`.
    pub transition_loss: Array2<Option<f64>>,
    /// `V`: a class's loss over all other land at the end.
    pub uniform_loss: Vec<Option<f64>>,
}

impl Intensities {
    /// The intensities of the change in `matrix`, which took so many `years`.
    pub fn new(matrix: &TransitionMatrix, years: NonZeroU32) -> Self {
        let amounts = matrix.amounts();
        let start = amounts.sum_axis(Axis(1));
        let end = amounts.sum_axis(Axis(0));
        let yearly = |part: f64, whole: f64| ratio(part, whole * f64::from(years.get()));
        let others = |sizes: &Array1<f64>, class: usize| {
            sizes.indexed_iter().filter(|(other, _)| *other != class).map(|(_, size)| size).sum()
        };
        let by_class = |intensity: &dyn Fn(usize) -> Option<f64>| (0..start.len()).map(intensity).collect();
        let by_transition = |whole: &dyn Fn(usize, usize) -> f64| {
            Array2::from_shape_fn(amounts.dim(), |(from, to)| {
                yearly(amounts[(from, to)], whole(from, to)).filter(|_| from != to)
            })
        };
        Self {
            interval: yearly(matrix.change(), start.sum()),
            gain: by_class(&|class| yearly(matrix.gain(class), end[class])),
            loss: by_class(&|class| yearly(matrix.loss(class), start[class])),
            transition_gain: by_transition(&|from, _| start[from]),
            uniform_gain: by_class(&|class| yearly(matrix.gain(class), others(&start, class))),
            transition_loss: by_transition(&|_, to| end[to]),
            uniform_loss: by_class(&|class| yearly(matrix.loss(class), others(&end, class))),
        }
    }
}
