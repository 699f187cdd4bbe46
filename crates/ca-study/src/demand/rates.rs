//! How fast land changed in the past, counting only the changes that are allowed.

use ca_core::{
    Cell, History, Markov, NODATA, Result, Role, Transitions, Year, apportion, cross_table, row_major,
};
use ndarray::{Array2, ArrayView2};

/// The cells that went `[from, to]` by class between the maps of `period`, among `cells` or else everywhere, and
/// outside any `protected` area.
pub(crate) fn cross_table_outside(
    history: &History,
    period: (Year, Year),
    cells: Option<&[Cell]>,
    protected: Option<ArrayView2<'_, bool>>,
) -> Result<Array2<u64>> {
    let (before, after) = (history.map(period.0)?, history.map(period.1)?);
    if cells.is_none() && protected.is_none() {
        return cross_table(before, after, history.legend());
    }
    let before = row_major(before);
    let after = row_major(after);
    let protected = protected.map(row_major);
    let classes = history.legend().classes().len();
    let mut table = Array2::zeros((classes, classes));
    let count = |cell: usize| {
        let pair = [before[cell], after[cell]];
        if !pair.contains(&NODATA) && protected.as_ref().is_none_or(|protected| !protected[cell]) {
            table[pair.map(usize::from)] += 1;
        }
    };
    match cells {
        Some(cells) => cells.iter().map(|&cell| cell as usize).for_each(count),
        None => (0..before.len()).for_each(count),
    }
    Ok(table)
}

/// One zone's past, on its unprotected land.
#[derive(Clone, Debug)]
pub(super) struct Rates {
    /// From the first map to the last, so that a cell whose class is in doubt is not a gain again and again.
    whole: Array2<u64>,
    /// The cross table of each interval between maps, with its length in years.
    intervals: Vec<(Array2<u64>, u32)>,
    transitions: Transitions,
}

impl Rates {
    /// `table` gives the cross table of a period. There must be two `years` or more.
    pub(super) fn measure(
        years: &[Year],
        transitions: &Transitions,
        table: impl Fn((Year, Year)) -> Result<Array2<u64>>,
    ) -> Result<Self> {
        let interval = |&[from, to]: &[Year; 2]| Ok((table((from, to))?, to.abs_diff(from)));
        Ok(Self {
            whole: table((years[0], years[years.len() - 1]))?,
            intervals: years.array_windows().map(interval).collect::<Result<_>>()?,
            transitions: transitions.clone(),
        })
    }

    fn is_urban(&self, class: usize) -> bool {
        self.transitions.legend().classes()[class].role == Role::Urban
    }

    /// By class, the cells of `table` that became urban by an allowed change.
    fn allowed_gains(&self, table: &Array2<u64>) -> Vec<f64> {
        let is_gain = |from: usize, to: usize| {
            !self.is_urban(from) && self.is_urban(to) && self.transitions.allows(from as u8, to as u8)
        };
        let gain = |from| {
            (0..table.ncols()).filter(|&to| is_gain(from, to)).map(|to| table[(from, to)] as f64).sum()
        };
        (0..table.nrows()).map(gain).collect()
    }

    fn net_gain(&self, table: &Array2<u64>) -> f64 {
        let net = |class: usize| table.column(class).sum() as f64 - table.row(class).sum() as f64;
        (0..table.nrows()).filter(|&class| self.is_urban(class)).map(net).sum()
    }

    /// Whether there is less urban land on the last map than on the first.
    pub(super) fn is_shrinking(&self) -> bool {
        self.net_gain(&self.whole) < 0.0
    }

    /// The cells built in `years`, if each class of `have` keeps its yearly rate of becoming urban. Where the maps show
    /// losses too, the rates are scaled down so that they give no more than the net gain of the past.
    pub(super) fn urban_gain(&self, have: &[u64], years: u32) -> f64 {
        let gains = self.allowed_gains(&self.whole);
        let scale = (self.net_gain(&self.whole) / gains.iter().sum::<f64>().max(1.0)).clamp(0.0, 1.0);
        let past_years: u32 = self.intervals.iter().map(|(_, years)| years).sum();
        let built = |class: usize| {
            let kept = 1.0 - scale * gains[class] / self.whole.row(class).sum().max(1) as f64;
            have[class] as f64 * (1.0 - kept.powf(f64::from(years) / f64::from(past_years)))
        };
        (0..have.len()).map(built).sum()
    }

    /// The urban cells gained in a year: the least-squares slope of the urban totals, or of the allowed gains if less.
    pub(super) fn urban_slope(&self) -> f64 {
        let slope = |gain: &dyn Fn(&Array2<u64>) -> f64| {
            let mut points = vec![(0.0, 0.0)];
            for (table, years) in &self.intervals {
                let (year, total) = points[points.len() - 1];
                points.push((year + f64::from(*years), total + gain(table)));
            }
            let middle = points.iter().map(|(year, _)| year).sum::<f64>() / points.len() as f64;
            let spread: f64 = points.iter().map(|(year, _)| (year - middle).powi(2)).sum();
            points.iter().map(|(year, total)| (year - middle) * total).sum::<f64>() / spread
        };
        slope(&|table| self.net_gain(table)).min(slope(&|table| self.allowed_gains(table).iter().sum()))
    }

    /// The urban cells gained in a year: the mean of the net gains, or of the allowed gains if less, in which a year counts
    /// half as much as that five years later.
    pub(super) fn recent_rate(&self) -> f64 {
        let mean = |gain: &dyn Fn(&Array2<u64>) -> f64| {
            let (mut age, mut gains, mut years) = (0.0, 0.0, 0.0);
            for (table, length) in self.intervals.iter().rev() {
                let length = f64::from(*length);
                let weight = 0.5f64.powf((age + length / 2.0) / 5.0);
                (age, gains, years) = (age + length, gains + weight * gain(table), years + weight * length);
            }
            gains / years
        };
        mean(&|table| self.net_gain(table)).min(mean(&|table| self.allowed_gains(table).iter().sum()))
    }

    /// The factor by which `rates`, as `(from, to, factor)`, would have changed the urban gain of the past.
    pub(super) fn effect_of(&self, rates: &[(u8, u8, f64)]) -> f64 {
        let pairs = rates.iter().map(|&(from, to, factor)| (usize::from(from), usize::from(to), factor));
        let building = pairs.filter(|&(from, to, _)| !self.is_urban(from) && self.is_urban(to));
        let more: f64 =
            building.map(|(from, to, factor)| (factor - 1.0) * self.whole[(from, to)] as f64).sum();
        (1.0 + more / self.allowed_gains(&self.whole).iter().sum::<f64>().max(1.0)).max(0.0)
    }

    /// The yearly chain between classes.
    pub(super) fn chain(&self) -> Result<Markov> {
        let allowed =
            |(table, years): &(Array2<u64>, u32)| (allowed_part(table.clone(), &self.transitions), *years);
        Markov::fit(&Vec::from_iter(self.intervals.iter().map(allowed)))
    }
}

/// A cross table in which the changes that are not allowed count as staying. A class whose losses are barred gives up as
/// much of its gains, first those from the same classes; else water that was filled and dug again would only ever grow.
pub(super) fn allowed_part(mut table: Array2<u64>, transitions: &Transitions) -> Array2<u64> {
    fn stay(table: &mut Array2<u64>, (from, to): (usize, usize), cells: u64) {
        table[(from, to)] -= cells;
        table[(from, from)] += cells;
    }
    let barred = Array2::from_shape_fn(table.dim(), |pair @ (from, to)| {
        table[pair] * u64::from(from != to && !transitions.allows(from as u8, to as u8))
    });
    barred.indexed_iter().for_each(|(pair, &cells)| stay(&mut table, pair, cells));
    for (class, losses) in barred.outer_iter().enumerate() {
        let mut left = losses.sum();
        for (other, &cells) in losses.iter().enumerate() {
            let reverse = cells.min(table[(other, class)]);
            stay(&mut table, (other, class), reverse);
            left -= reverse;
        }
        let mut gains = table.column(class).mapv(|cells| cells as f64).to_vec();
        gains[class] = 0.0;
        let shares = apportion(&gains, left.min(gains.iter().sum::<f64>() as u64));
        for (other, cells) in shares.into_iter().enumerate() {
            stay(&mut table, (other, class), cells.min(gains[other] as u64));
        }
    }
    table
}
