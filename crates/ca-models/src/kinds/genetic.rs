//! GA-BP's search for initial weights and, if asked, for the drivers to keep.

use ca_core::Stage;
use ca_core::{FitNote, TrainingCurve};
use ca_features::{Feature, InputReader};
use rand::{Rng, RngExt};
use rand_distr::{Distribution, StandardNormal};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::check::within;
use crate::fitting::{Fitting, rows};
use crate::net::{Dense, Maps, Native, Stack, sigmoid};
use crate::{Result, Samples};

/// Fitness is measured on no more samples than this.
const JUDGED: usize = 2000;
/// The fittest few pass on unchanged.
const ELITE: usize = 2;

/// A real-coded genetic algorithm: tournaments of three, blend crossover, normal mutation, elitism.
#[derive(Serialize, Deserialize)]
pub(super) struct Search {
    pub(super) population: usize,
    generations: usize,
    /// The chance that a child has two parents.
    crossover: f64,
    /// The chance that a gene mutates.
    mutation: f64,
    select_drivers: bool,
}

impl Default for Search {
    fn default() -> Self {
        Self { population: 30, generations: 100, crossover: 0.8, mutation: 0.05, select_drivers: false }
    }
}

/// Every weight and bias, then one gene for each driver, which is kept if its gene is positive.
type Genes = Vec<f32>;

struct Problem<'a> {
    network: Stack,
    /// Each selectable driver's name and inputs.
    drivers: Vec<(String, Vec<usize>)>,
    /// Each input's mean, which stands in for it when it is left out.
    means: Vec<f32>,
    samples: &'a Samples,
}

impl Search {
    pub(super) fn check(&self) -> Result<()> {
        within("population", self.population, ELITE + 1..=1000)?;
        within("generations", self.generations, 1..=100_000)?;
        within("crossover", self.crossover, 0.0..=1.0)?;
        within("mutation", self.mutation, 0.0..=1.0)
    }

    /// The fittest network found from the population `random(0)`, `random(1)`, ... Drivers that it leaves out
    /// are set to zero in `reader`.
    pub(super) fn run(
        &self,
        fitting: &mut Fitting<'_>,
        samples: &Samples,
        reader: &mut InputReader<'_>,
        random: impl Fn(u64) -> Result<Stack>,
    ) -> Result<Stack> {
        let mut drivers: Vec<(String, Vec<usize>)> = Vec::new();
        for (input, feature) in reader.inputs().features().enumerate().filter(|_| self.select_drivers) {
            match (feature, drivers.last_mut()) {
                (Feature::Driver(name), Some((last, inputs))) if name == last => inputs.push(input),
                (Feature::Driver(name), _) => drivers.push((name.clone(), vec![input])),
                _ => {}
            }
        }
        let table = reader.table(&samples.cells)?;
        let means = table.mean_axis(ndarray::Axis(0)).expect("there are samples").to_vec();
        let problem = Problem { network: random(0)?, drivers, means, samples };
        let [training, validation] = [&samples.training, &samples.validation].map(|part| {
            let thinned: Vec<usize> =
                part.iter().copied().step_by(part.len().div_ceil(JUDGED).max(1)).collect();
            (rows(table.view(), &thinned), thinned)
        });
        let mut rng = fitting.stream("genetic search").rng();
        let mut population = Vec::new();
        for member in 0..self.population {
            let mut genes: Genes = random(member as u64)?
                .weights()
                .flat_map(|layer| [&layer.weights[..], &layer.bias].concat())
                .collect();
            genes.extend(problem.drivers.iter().map(|_| rng.random_range(-0.1..0.1f32)));
            population.push(genes);
        }
        let mut curve = TrainingCurve { name: "genetic search".into(), ..TrainingCurve::default() };
        for generation in 0..self.generations {
            fitting.progress.report(Stage::Training("by genetic search"), generation, self.generations)?;
            let mut ranked: Vec<(f32, Genes)> =
                population.into_par_iter().map(|genes| (problem.error(&genes, &training), genes)).collect();
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            curve.training.push(ranked[0].0);
            curve.validation.push(if validation.1.is_empty() {
                ranked[0].0
            } else {
                problem.error(&ranked[0].1, &validation)
            });
            let child = |place: usize| {
                if place < ELITE { ranked[place].1.clone() } else { self.breed(&ranked, &mut rng) }
            };
            population = (0..self.population).map(child).collect();
        }
        fitting.curves.push(curve);
        for (name, inputs) in problem.dropped(&population[0]) {
            inputs.iter().for_each(|&input| reader.zero_input(input));
            fitting.notes.push(FitNote::DriverNotSelected(name.clone()));
        }
        Ok(problem.express(&population[0]))
    }

    fn breed(&self, ranked: &[(f32, Genes)], rng: &mut impl Rng) -> Genes {
        let mut parent = || &ranked[(0..3).map(|_| rng.random_range(0..ranked.len())).min().unwrap_or(0)].1;
        let (mother, father) = (parent(), parent());
        let crossed = rng.random_bool(self.crossover);
        let gene = |(a, b): (&f32, &f32)| {
            let blend = if crossed { rng.random_range(-0.25..1.25f32) } else { 0.0 };
            let jolt: f32 = if rng.random_bool(self.mutation) { StandardNormal.sample(rng) } else { 0.0 };
            a + blend * (b - a) + 0.2 * jolt
        };
        mother.iter().zip(father).map(gene).collect()
    }
}

impl Problem<'_> {
    fn dropped<'a>(&'a self, genes: &'a [f32]) -> impl Iterator<Item = &'a (String, Vec<usize>)> {
        let switches = &genes[genes.len() - self.drivers.len()..];
        self.drivers.iter().zip(switches).filter(|(_, gene)| **gene <= 0.0).map(|(driver, _)| driver)
    }

    fn express(&self, genes: &[f32]) -> Stack {
        let (mut left, mut silent) = (genes.iter().copied(), Some(self.dropped(genes)));
        self.network.map_weights(|layer| {
            let mut weights: Vec<f32> = left.by_ref().take(layer.weights.len()).collect();
            let mut bias: Vec<f32> = left.by_ref().take(layer.outputs()).collect();
            for &input in silent.take().into_iter().flatten().flat_map(|(_, inputs)| inputs) {
                let pairs = bias.iter_mut().zip(&mut weights[input * layer.outputs()..]);
                pairs.for_each(|(bias, weight)| *bias += std::mem::take(weight) * self.means[input]);
            }
            Dense { weights, bias }
        })
    }

    /// Mean squared error. Each driver kept adds a thousandth, so that one that does nothing is let go.
    fn error(&self, genes: &[f32], (inputs, positions): &(Maps, Vec<usize>)) -> f32 {
        let outputs = self.express(genes).load(&Native).run(&Native, inputs);
        let of_sample = |(outputs, (label, weight)): (&[f32], (u8, f32))| {
            weight
                * outputs
                    .iter()
                    .zip(0..)
                    .map(|(&output, i)| (sigmoid(output) - f32::from(i == label)).powi(2))
                    .sum::<f32>()
        };
        let total: f32 = outputs
            .values
            .chunks(outputs.shape.channels)
            .zip(self.samples.labelled(positions))
            .map(of_sample)
            .sum();
        total / outputs.values.len() as f32 + 1e-3 * (self.drivers.len() - self.dropped(genes).count()) as f32
    }
}
