//! Maximum entropy (Phillips et al. 2006, 2017), with maxnet's features and penalties.

use ca_core::Stage;
use ca_features::Inputs;
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::fitting::Fitting;

use crate::kernel::exp;
use crate::network::Readout;
use crate::review::Review;
use crate::scorer::{Request, Scorer};
use crate::{Device, Error, InputSet, Preset, Result, Sampling};

/// Passes over the working terms in each round.
const SWEEPS: usize = 6;
/// With more inputs than this, pairwise products are left out: their number grows with the square.
const MOST_INPUTS_FOR_PRODUCTS: usize = 32;

/// Maximum entropy ([Phillips et al. 2006](https://doi.org/10.1016/j.ecolmodel.2005.03.026)), with the linear, square,
/// product and hinge features and the penalties of maxnet. Its scores are Maxent's logistic output.
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::{MaxEntConfig, ModelSettings};
///
/// let mut config = MaxEntConfig::default();
/// config.regularisation = 2.0;
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2015, 5, Scope::Urban, 1)?;
/// let fit = ModelSettings::from(config).fit(&task, Progress::NONE)?;
/// assert!(!fit.model.is_probability());
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MaxEntConfig {
    /// The features of the map. Default: `Context`. Paper: distance to urban land.
    pub inputs: InputSet,
    /// Multiplies every penalty, 0.001 to 1,000. Default and paper: 1.
    pub regularisation: f64,
    /// Evenly spaced knots for each input's hinges, 2 to 200. Default: 8. Paper: 50.
    pub knots: usize,
    /// How many times terms are added, one more each time, 1 to 10,000. Default and paper: 15.
    pub rounds: usize,
    /// Default: 45,000 cells, focused. Paper: 15,000, plain. A third are presences. It is fitted on them all, so
    /// `validation_share` cannot be changed.
    #[serde(flatten)]
    pub sampling: Sampling,
    #[serde(default)]
    pub(crate) preset: Preset,
}

impl Default for MaxEntConfig {
    fn default() -> Self {
        let sampling = Sampling::focused(45_000);
        Self {
            inputs: InputSet::Context,
            regularisation: 1.0,
            knots: 8,
            rounds: 15,
            sampling,
            preset: Preset::Default,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Term {
    Linear(usize),
    /// A square when both are one input.
    Product(usize, usize),
    /// 0 up to the first value, rising to 1 at the second.
    Hinge(usize, f32, f32),
}

impl Term {
    /// `table` is `[inputs, cells]`.
    fn values(self, table: ArrayView2<'_, f32>, values: &mut Vec<f32>) {
        let input = |input: usize| {
            table.index_axis_move(Axis(0), input).to_slice().expect("each input is contiguous").iter()
        };
        values.clear();
        match self {
            Self::Linear(i) => values.extend(input(i)),
            Self::Product(i, j) => values.extend(input(i).zip(input(j)).map(|(a, b)| a * b)),
            Self::Hinge(i, from, to) => {
                values.extend(input(i).map(|x| ((x - from) * (1.0 / (to - from))).clamp(0.0, 1.0)))
            }
        }
    }

    fn last_input(self) -> usize {
        match self {
            Self::Linear(i) | Self::Hinge(i, ..) => i,
            Self::Product(i, j) => i.max(j),
        }
    }
}

/// `intercept + the weighted terms` is the logarithm of `e^H x raw`, the log odds of the logistic output.
#[derive(Serialize, Deserialize)]
struct Distribution {
    intercept: f32,
    terms: Vec<(Term, f32)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    inputs: Inputs,
    /// One for each target.
    distributions: Vec<Distribution>,
    readout: Readout,
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    ndarray::aview1(a).dot(&ndarray::aview1(b))
}

impl MaxEntConfig {
    /// The baseline of Deep-CA's paper, with that paper's rule, and Maxent's own 50 knots.
    pub fn paper() -> Self {
        let sampling = Sampling::plain(15_000, 1.0 / 3.0, 0.2);
        Self { inputs: InputSet::Paper, knots: 50, sampling, preset: Preset::Paper, ..Self::default() }
    }

    fn terms(&self, table: ArrayView2<'_, f32>, presences: usize) -> Vec<Term> {
        let mut terms = Vec::new();
        for (i, values) in table.outer_iter().enumerate() {
            let (low, high) = values.fold((f32::MAX, f32::MIN), |(low, high), &x| (low.min(x), high.max(x)));
            if high - low < 1e-3 {
                continue;
            }
            terms.push(Term::Linear(i));
            terms.extend((presences >= 10).then_some(Term::Product(i, i)));
            terms.extend(
                (0..i)
                    .filter(|_| presences >= 80 && table.nrows() <= MOST_INPUTS_FOR_PRODUCTS)
                    .map(|j| Term::Product(i, j)),
            );
            let is_graded = values.iter().any(|&x| low < x && x < high);
            for knot in (1..self.knots - 1).filter(|_| presences >= 15 && is_graded) {
                let knot = low + (high - low) * knot as f32 / (self.knots - 1) as f32;
                terms.extend([Term::Hinge(i, low, knot), Term::Hinge(i, knot, high)]);
            }
        }
        terms
    }

    /// Coordinate descent on a few terms at a time, the most promising first. `present` and `background` weigh
    /// each cell, and each adds up to 1.
    fn solve(
        &self,
        table: ArrayView2<'_, f32>,
        present: &[f32],
        background: &[f32],
        progress: ca_core::Progress<'_>,
    ) -> Result<Distribution> {
        let presences = present.iter().filter(|&&weight| weight > 0.0).count();
        let candidate = |values: &mut Vec<f32>, term: Term| {
            term.values(table, values);
            Candidate::new(term, values, present, presences, self.regularisation as f32)
        };
        let mut candidates: Vec<_> =
            self.terms(table, presences).into_par_iter().map_init(Vec::new, candidate).collect();
        let mut raw = background.to_vec();
        let mut values = Vec::new();
        for round in 0..self.rounds {
            progress.report(Stage::Training("maximum entropy"), round, self.rounds)?;
            let gain = |values: &mut Vec<f32>, candidate: &Candidate| {
                candidate.term.values(table, values);
                candidate.step(values, &raw).1
            };
            let mut promising: Vec<(usize, f32)> =
                candidates.par_iter().map_init(Vec::new, gain).enumerate().collect();
            promising.sort_by(|a, b| b.1.total_cmp(&a.1));
            promising.truncate(1 + round);
            let mut working: Vec<usize> =
                promising.into_iter().map(|(i, _)| i).filter(|&i| candidates[i].weight == 0.0).collect();
            working.extend((0..candidates.len()).filter(|&i| candidates[i].weight != 0.0));
            for &i in working.iter().cycle().take(SWEEPS * working.len()) {
                candidates[i].term.values(table, &mut values);
                let step = candidates[i].step(&values, &raw).0;
                candidates[i].weight += step;
                raw.iter_mut()
                    .zip(&values)
                    .for_each(|(probability, value)| *probability *= exp(step * value));
                let total = ndarray::aview1(&raw).sum();
                raw.iter_mut().for_each(|probability| *probability = (*probability / total).max(1e-30));
            }
        }
        let terms = candidates
            .iter()
            .filter(|candidate| candidate.weight != 0.0)
            .map(|candidate| (candidate.term, candidate.weight));
        let mut distribution = Distribution { intercept: 0.0, terms: terms.collect() };
        // e^H x raw is exp(a cell's sum - the mean sum under raw).
        distribution.intercept = -dot(&distribution.odds(table), &raw) / ndarray::aview1(&raw).sum();
        Ok(distribution)
    }
}

/// A term that the model may use.
struct Candidate {
    term: Term,
    /// Its mean over the presences, which its mean under the model should match.
    presence_mean: f32,
    penalty: f32,
    range: f32,
    weight: f32,
}

impl Candidate {
    fn new(term: Term, values: &[f32], present: &[f32], presences: usize, regularisation: f32) -> Self {
        let presence_mean = dot(values, present);
        let root = (presences as f32).sqrt();
        let deviation = values
            .iter()
            .zip(present)
            .map(|(x, weight)| weight * (x - presence_mean).powi(2))
            .sum::<f32>()
            .sqrt();
        let (low, high) =
            values.iter().fold((f32::MAX, f32::MIN), |(low, high), &x| (low.min(x), high.max(x)));
        let penalty = match term {
            Term::Hinge(..) => 0.5 * deviation.max(1.0 / root),
            _ => small_sample_factor(presences) * deviation,
        };
        let range = (high - low).max(1e-3);
        Self {
            term,
            presence_mean,
            penalty: regularisation * (penalty / root).max(0.001 * range),
            range,
            weight: 0.0,
        }
    }

    /// A bounded Newton step for its weight under the distribution `raw`, and about how much that gains.
    fn step(&self, values: &[f32], raw: &[f32]) -> (f32, f32) {
        let weighted: Vec<f32> =
            values.iter().zip(raw).map(|(value, probability)| value * probability).collect();
        let mean = ndarray::aview1(&weighted).sum();
        let gradient = self.presence_mean - mean;
        let hessian = (dot(&weighted, values) - mean * mean).max(1e-6);
        let unpenalised = self.weight + gradient / hessian;
        let goal = unpenalised.signum() * (unpenalised.abs() - self.penalty / hessian).max(0.0);
        let step = (goal - self.weight).clamp(-1.0 / self.range, 1.0 / self.range);
        (
            step,
            step * (gradient - step * hessian / 2.0)
                - self.penalty * ((self.weight + step).abs() - self.weight.abs()),
        )
    }
}

/// Maxent's penalty factor for linear, square and product terms: 1 at 10 presences, 0.25 at 30, 0.05 from 100.
fn small_sample_factor(presences: usize) -> f32 {
    let m = presences as f32;
    (1.0 - 0.0375 * (m - 10.0)).max(0.25 - 0.2 * (m - 30.0) / 70.0).clamp(0.05, 1.0)
}

impl Distribution {
    fn odds(&self, table: ArrayView2<'_, f32>) -> Vec<f32> {
        let mut odds = vec![self.intercept; table.ncols()];
        let mut values = Vec::new();
        for (term, weight) in &self.terms {
            term.values(table, &mut values);
            odds.iter_mut().zip(&values).for_each(|(odds, value)| *odds += weight * value);
        }
        odds
    }
}

impl Config for MaxEntConfig {
    type Fitted = Fitted;

    fn review(&self, review: &mut Review) {
        review.within("regularisation", self.regularisation, 0.001..=1000.0);
        review.within("knots", self.knots, 2..=200);
        review.within("rounds", self.rounds, 1..=10_000);
        review.sampling(&self.sampling);
        review.inactive_if(true, "validation_share", "with `maxent`, which is fitted on every sample");
    }

    fn dry_run(&self, fitting: &Fitting<'_>, _: &mut Review) -> Result<usize> {
        let (features, _) = self.inputs.for_cell(fitting.transitions());
        Ok(fitting.sizes(&self.sampling, fitting.task.period(), features)?.memory(2))
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Fitted> {
        let landscape = fitting.landscape()?;
        let inputs = self.inputs.for_cell(fitting.transitions());
        let (samples, reader) = fitting.prepare(&landscape, &self.sampling, inputs)?;
        let table = reader.table(&samples.cells)?;
        let before = ca_core::row_major(landscape.map());
        let transitions = fitting.transitions();
        let distributions = transitions.target_labels().into_par_iter().map(|target| {
            let weights = |of: &dyn Fn(usize) -> f32| {
                let could_gain = |i: usize| transitions.label(before[samples.cells[i] as usize]) != target;
                let weights: Vec<f32> = (0..samples.cells.len())
                    .map(|i| if could_gain(i) { of(i) * samples.weights[i] } else { 0.0 })
                    .collect();
                let total = ndarray::aview1(&weights).sum();
                (total > 0.0).then(|| weights.into_iter().map(|weight| weight / total).collect::<Vec<_>>())
            };
            let present = weights(&|i| (samples.labels[i] == target).into());
            match present.zip(weights(&|i| if samples.changed[i] { 1.0 } else { samples.stay_weight })) {
                Some((present, background)) => self.solve(table.t(), &present, &background, fitting.progress),
                None => Ok(Distribution { intercept: -20.0, terms: Vec::new() }),
            }
        });
        let readout = Readout { scope: fitting.scope(), softmax: false, stay_weight: None };
        Ok(Fitted {
            distributions: distributions.collect::<Result<_>>()?,
            inputs: reader.inputs().clone(),
            readout,
        })
    }
}

impl Scorer for Fitted {
    fn score(&self, _: &Device, request: Request<'_>) -> Result<Array2<f32>> {
        let reader = self.inputs.open(request.landscape)?;
        request.by_tile(self.readout, ca_features::Tile::SIDE, |tile| {
            let table = reader.table(tile.cells())?;
            let odds: Vec<_> =
                self.distributions.iter().map(|distribution| distribution.odds(table.t())).collect();
            Ok((0..tile.cells().len()).flat_map(|cell| odds.iter().map(move |odds| odds[cell])).collect())
        })
    }

    fn check(&self, transitions: &ca_core::Transitions) -> Result<()> {
        let mut terms = self.distributions.iter().flat_map(|distribution| &distribution.terms);
        let complete = self.distributions.len() == transitions.targets().len()
            && self.readout.is_sound(transitions.scope());
        Error::damaged_unless(
            complete && terms.all(|(term, _)| term.last_input() < self.inputs.len()),
            "a term is impossible",
        )
    }

    fn inputs(&self) -> &Inputs {
        &self.inputs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_binary_input_gets_the_log_ratio_that_matches_its_mean() {
        // Half the background has the input, and nine tenths of the presences do: a ratio of 9.
        let table = Array2::from_shape_fn((1, 4000), |(_, cell)| f32::from(cell % 2 == 1));
        let present: Vec<f32> = (0..4000).map(|cell| [0.1, 0.9][cell % 2] / 2000.0).collect();
        let lenient = MaxEntConfig { regularisation: 0.001, ..MaxEntConfig::paper() };
        let odds = lenient
            .solve(table.view(), &present, &[0.00025; 4000], ca_core::Progress::NONE)
            .unwrap()
            .odds(table.view());
        assert!((odds[1] - odds[0] - 9.0f32.ln()).abs() < 0.01);
        // Entropy relative to the background is -(0.9 ln 1.8 + 0.1 ln 0.2), and raw there is 1.8 times its own.
        assert!((odds[1] - (1.8f32.ln() - 0.9 * 1.8f32.ln() - 0.1 * 0.2f32.ln())).abs() < 0.01);
    }
}
