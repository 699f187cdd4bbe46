//! GA-BP's search for initial weights and, if asked, for the drivers to keep.

use ca_core::{FitNote, Stage, TrainingCurve};
use ca_features::{Feature, InputReader};
use rand::{Rng, RngExt};
use rand_distr::{Distribution, StandardNormal};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::fitting::{Fitting, rows};
use crate::net::{Architecture, Dense, Maps, Native, Stack, sigmoid};
use crate::review::Review;
use crate::{Result, Samples};

/// Fitness is measured on no more samples than this.
const FITNESS_SAMPLES: usize = 2000;
/// The fittest few pass on unchanged.
const ELITE: usize = 2;

/// The real-coded genetic algorithm of [GA-BP-CA](crate::GaBpConfig). Fitness is the mean squared error.
///
/// The paper gives only the population. The rest is ours: tournaments of three, blend crossover, normal mutation and two
/// elites.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GeneticSearch {
    /// The networks in a generation, 3 to 1,000. Default: 30.
    pub population: usize,
    /// How many generations, 1 to 100,000. Default: 100.
    pub generations: usize,
    /// The probability that a child has two parents. Default: 0.8.
    pub crossover: f64,
    /// The probability that a gene mutates. Default: 0.05.
    pub mutation: f64,
    /// Whether the search may also leave out drivers. Default: false.
    pub select_drivers: bool,
}

impl Default for GeneticSearch {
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

impl GeneticSearch {
    pub(super) fn review(&self, review: &mut Review) {
        review.within("population", self.population, ELITE + 1..=1000);
        review.within("generations", self.generations, 1..=100_000);
        for (name, probability) in [("crossover", self.crossover), ("mutation", self.mutation)] {
            review.within(name, probability, 0.0..=1.0);
            review.inactive_if(self.generations == 1, name, "with one generation");
        }
        let never_varies = self.generations > 1 && self.crossover == 0.0 && self.mutation == 0.0;
        review.inactive_if(never_varies, "generations", "with neither `crossover` nor `mutation`");
    }

    /// The bytes of two generations of `network`.
    pub(super) fn dry_run(
        &self,
        network: &Architecture,
        fitting: &Fitting<'_>,
        review: &mut Review,
    ) -> usize {
        let start = fitting.task.period().0;
        let reason = format!("without a driver that is known in {start}, when calibration starts");
        review.inactive_if(fitting.drivers(start).next().is_none(), "select_drivers", reason);
        2 * self.population * network.parameters() * size_of::<f32>()
    }

    /// The fittest network found from the population `random(0)`, `random(1)`, ... Drivers that it leaves out
    /// are set to zero in `reader`.
    pub(super) fn run(
        &self,
        fitting: &mut Fitting<'_>,
        samples: &Samples,
        reader: &mut InputReader<'_>,
        random: impl Fn(u64) -> Stack,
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
        let problem = Problem { network: random(0), drivers, means, samples };
        let [training, validation] = [&samples.training, &samples.validation].map(|part| {
            let thinned: Vec<usize> =
                part.iter().copied().step_by(part.len().div_ceil(FITNESS_SAMPLES).max(1)).collect();
            (rows(table.view(), &thinned), thinned)
        });
        let mut rng = fitting.stream("genetic search").rng();
        let mut population = Vec::new();
        for member in 0..self.population {
            let mut genes: Genes = random(member as u64)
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
        let mut parent = || {
            &ranked
                [(0..3).map(|_| rng.random_range(0..ranked.len())).min().expect("a tournament has entrants")]
            .1
        };
        let (mother, father) = (parent(), parent());
        let crossed = rng.random_bool(self.crossover);
        let gene = |(a, b): (&f32, &f32)| {
            let blend = if crossed { rng.random_range(-0.25..1.25f32) } else { 0.0 };
            let mutation: f32 = if rng.random_bool(self.mutation) { StandardNormal.sample(rng) } else { 0.0 };
            a + blend * (b - a) + 0.2 * mutation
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
        let mut genes_left = genes.iter().copied();
        let mut dropped = Some(self.dropped(genes));
        self.network.map_weights(|layer| {
            let mut weights: Vec<f32> = genes_left.by_ref().take(layer.weights.len()).collect();
            let mut bias: Vec<f32> = genes_left.by_ref().take(layer.outputs()).collect();
            for &input in dropped.take().into_iter().flatten().flat_map(|(_, inputs)| inputs) {
                let pairs = bias.iter_mut().zip(&mut weights[input * layer.outputs()..]);
                pairs.for_each(|(bias, weight)| *bias += std::mem::take(weight) * self.means[input]);
            }
            Dense { weights, bias }
        })
    }

    /// Mean squared error. Each driver kept adds a thousandth, so that a useless one is dropped.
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
