//! GA-BP's search for initial weights and, if asked, for the drivers to keep.

use burn::tensor::Tensor;
use burn::tensor::activation::sigmoid;
use ca_core::{FitNote, Stage, TrainingCurve};
use ca_features::{Feature, InputReader};
use ndarray::{Array2, ArrayView2, Axis, s};
use rand::{Rng, RngExt};
use rand_distr::{Distribution, StandardNormal};
use serde::{Deserialize, Serialize};

use crate::fitting::Fitting;
use crate::network::Weights;
use crate::networks::Perceptron;
use crate::nn::{Initialiser, Maps};
use crate::review::Review;
use crate::{Activation, Channels, Device, Network, PerceptronConfig, Result, Samples, linear};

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

/// The weights and then the bias of each layer, then one gene for each driver, which is kept if its gene is positive.
type Genes = Vec<f32>;

struct Problem<'a> {
    channels: Channels,
    units: usize,
    activation: Activation,
    /// Each selectable driver's name and inputs.
    drivers: Vec<(String, Vec<usize>)>,
    /// Each input's mean, which stands in for it when it is left out.
    means: Vec<f32>,
    device: &'a Device,
}

/// Some samples on the device.
struct Part {
    inputs: Maps,
    /// `[1, samples, labels]`: 1 for each sample's own label.
    wanted: Tensor<3>,
    /// `[1, samples, 1]`.
    weights: Tensor<3>,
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

    /// The bytes of two generations of networks with so many hidden `units`, and of the values in one.
    pub(super) fn dry_run(
        &self,
        channels: Channels,
        units: usize,
        fitting: &Fitting<'_>,
        review: &mut Review,
    ) -> usize {
        let start = fitting.task.period().0;
        let reason = format!("without a driver that is known in {start}, when calibration starts");
        review.inactive_if(fitting.drivers(start).next().is_none(), "select_drivers", reason);
        self.population
            * (units + channels.labels)
            * (4 * channels.inputs.max(units) + 2 * FITNESS_SAMPLES)
            * size_of::<f32>()
    }

    /// The fittest network found. Drivers that it leaves out are set to zero in `reader`.
    pub(super) fn run(
        &self,
        config: &PerceptronConfig,
        fitting: &mut Fitting<'_>,
        samples: &Samples,
        reader: &mut InputReader<'_>,
    ) -> Result<Perceptron> {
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
        let channels = fitting.channels(means.len());
        let units = config.hidden.count(samples.cells.len(), channels.inputs);
        let problem = Problem {
            channels,
            units,
            activation: config.activation,
            drivers,
            means,
            device: fitting.device,
        };
        let training = problem.part(table.view(), samples, &samples.training);

        let mut rng = fitting.stream("genetic search").rng();
        let mut population = Vec::new();
        for member in 0..self.population {
            let cpu = Device::cpu();
            let mut layers = Initialiser::new(fitting.stream("weights").split(member as u64), &cpu);
            let weights = Weights::of(&Perceptron::new(config, channels, &mut layers), &cpu)?;
            let names =
                ["hidden.linear.weight", "hidden.linear.bias", "output.linear.weight", "output.linear.bias"];
            let mut genes: Genes = names.iter().flat_map(|name| &weights[name]).copied().collect();
            genes.extend(problem.drivers.iter().map(|_| rng.random_range(-0.1..0.1f32)));
            population.push(genes);
        }
        let mut curve = TrainingCurve { name: "genetic search".into(), ..TrainingCurve::default() };
        let mut fittest = Vec::new();
        let held_out = (!samples.validation.is_empty())
            .then(|| problem.part(table.view(), samples, &samples.validation));
        for generation in 0..self.generations {
            fitting.progress.report(Stage::Training("by genetic search"), generation, self.generations)?;
            let mut ranked: Vec<(f32, Genes)> =
                problem.errors(&population, &training)?.into_iter().zip(population).collect();
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            curve.training.push(ranked[0].0);
            // The fittest of many generations are tried on the held-out samples together.
            fittest.push(ranked[0].1.clone());
            if fittest.len() == self.population || generation + 1 == self.generations {
                curve.validation.extend(
                    problem.errors(&std::mem::take(&mut fittest), held_out.as_ref().unwrap_or(&training))?,
                );
            }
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
        let [hidden, output] = problem.express(&population[0]);
        Ok(Perceptron {
            hidden: linear::layer(hidden.view(), config.activation, fitting.device),
            output: linear::layer(output.view(), Activation::Linear, fitting.device),
        })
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

    /// At most [`FITNESS_SAMPLES`] of those at `positions`.
    fn part(&self, table: ArrayView2<'_, f32>, samples: &Samples, positions: &[usize]) -> Part {
        let positions: Vec<_> =
            positions.iter().copied().step_by(positions.len().div_ceil(FITNESS_SAMPLES)).collect();
        let count = positions.len();
        let Channels { inputs, labels } = self.channels;
        let rows = positions.iter().flat_map(|&i| table.row(i)).copied();
        let wanted = positions
            .iter()
            .flat_map(|&i| (0..labels).map(move |label| f32::from(usize::from(samples.labels[i]) == label)));
        Part {
            inputs: Maps::new(self.device.upload(rows.collect(), [count, 1, 1, inputs]), self.device),
            wanted: self.device.upload(wanted.collect(), [1, count, labels]),
            weights: self
                .device
                .upload(positions.iter().map(|&i| samples.weights[i]).collect(), [1, count, 1]),
        }
    }

    /// The hidden and the output layer, each `[inputs + 1, outputs]` with the bias last.
    fn express(&self, genes: &[f32]) -> [Array2<f32>; 2] {
        let Channels { inputs, labels } = self.channels;
        let mut left = genes.iter().copied();
        let [mut hidden, output] = [(inputs + 1, self.units), (self.units + 1, labels)].map(|shape| {
            Array2::from_shape_simple_fn(shape, || left.next().expect("every weight has a gene"))
        });
        for &input in self.dropped(genes).flat_map(|(_, inputs)| inputs) {
            let (mut weights, mut bias) = hidden.multi_slice_mut((s![input, ..], s![inputs, ..]));
            bias.scaled_add(self.means[input], &weights);
            weights.fill(0.0);
        }
        [hidden, output]
    }

    /// The mean squared error of each member, in one batch. Each driver kept adds a thousandth, so that a useless one is
    /// dropped.
    fn errors(&self, population: &[Genes], part: &Part) -> Result<Vec<f32>> {
        let members = population.len();
        let labels = self.channels.labels;
        let layers: Vec<_> = population.iter().map(|genes| self.express(genes)).collect();
        // The members' hidden layers, side by side, are one wide layer.
        let wide =
            ndarray::concatenate(Axis(1), &Vec::from_iter(layers.iter().map(|[hidden, _]| hidden.view())));
        let wide = linear::layer(wide.expect("members are of one size").view(), self.activation, self.device);
        let hidden =
            wide.forward(part.inputs.clone()).into_tensor().reshape([-1, members as i32, self.units as i32]);
        let outputs = layers.iter().flat_map(|[_, output]| output).copied().collect();
        let outputs = self.device.upload(outputs, [members, self.units + 1, labels]);
        let sums = hidden.swap_dims(0, 1).matmul(outputs.clone().narrow(1, 0, self.units))
            + outputs.narrow(1, self.units, 1);
        let error = sigmoid(sums) - part.wanted.clone();
        let means =
            self.device.read((error.clone() * error * part.weights.clone()).reshape([0, -1]).mean_dim(1))?;
        let penalty = |genes| 1e-3 * (self.drivers.len() - self.dropped(genes).count()) as f32;
        Ok(means.into_iter().zip(population).map(|(mean, genes)| mean + penalty(genes)).collect())
    }
}
