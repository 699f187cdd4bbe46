//! Model files of version 1, in which a network was a list of layers, read as the modules of today.

use std::sync::Arc;

use ca_core::{ModelFile, Transitions};
use ca_features::Inputs;
use ndarray::{Array, Array1, ArrayD, Dimension, IntoDimension, s};
use serde::Deserialize;

use crate::kinds::logistic::Regression;
use crate::kinds::{Kind, auto};
use crate::network::{Readout, Sequence, Trained};
use crate::networks::{Cnn, DeepCa, Lenet, Mscnn, Perceptron};
use crate::scorer::{AnyScorer, checked};
use crate::{
    Activation, AnnConfig, BranchConfig, Channels, CnnConfig, DeepCaConfig, FittedNetwork, HiddenUnits,
    LenetConfig, MscnnConfig, Network, PerceptronConfig, Result,
};

/// Weights `[taps · inputs, outputs]`, and a bias.
#[derive(Deserialize)]
struct Filters {
    weights: Vec<f32>,
    bias: Vec<f32>,
}

#[derive(Deserialize)]
struct Footprint {
    span: usize,
}

#[derive(Deserialize)]
enum Layer {
    Convolve(Footprint, Filters, Activation),
    Max(serde::de::IgnoredAny),
    Mean(serde::de::IgnoredAny),
}

#[derive(Deserialize)]
struct Stack(Vec<Layer>);

#[derive(Deserialize)]
struct Svm {
    origin: Vec<f32>,
    layers: Stack,
}

/// Every kind of network but `deep-ca` and `auto`.
#[derive(Deserialize)]
struct Networks {
    inputs: Inputs,
    window: usize,
    networks: Vec<Stack>,
    svm: Option<Svm>,
    readout: Readout,
}

#[derive(Deserialize)]
struct Deep {
    inputs: Inputs,
    dates: usize,
    spacing: f64,
    layers: DeepLayers,
    readout: Readout,
}

#[derive(Deserialize)]
struct DeepLayers {
    blocks: Stack,
    gates: Filters,
    peepholes: Vec<f32>,
    head: Stack,
}

#[derive(Deserialize)]
struct Auto {
    inputs: Inputs,
    experts: Vec<auto::TargetModel>,
    network: Option<(Stack, Vec<usize>)>,
    readout: Readout,
}

/// A layer that has weights.
struct Weighted {
    span: usize,
    filters: Filters,
    activation: Activation,
}

impl Weighted {
    fn outputs(&self) -> usize {
        self.filters.bias.len()
    }
}

fn damaged() -> crate::Error {
    ca_core::Error::DamagedModel("its layers do not fit together".into()).into()
}

fn exactly<T, const N: usize>(items: Vec<T>) -> Result<[T; N]> {
    items.try_into().map_err(|_| damaged())
}

fn shaped<D: Dimension>(values: &[f32], shape: impl IntoDimension<Dim = D>) -> Result<Array<f32, D>> {
    Array::from_shape_vec(shape, values.to_vec()).map_err(|_| damaged())
}

impl Stack {
    fn weighted(self) -> Vec<Weighted> {
        let weighted = |layer| match layer {
            Layer::Convolve(Footprint { span }, filters, activation) => {
                Some(Weighted { span, filters, activation })
            }
            Layer::Max(_) | Layer::Mean(_) => None,
        };
        self.0.into_iter().filter_map(weighted).collect()
    }
}

/// Tensors under the names that the modules give them.
#[derive(Default)]
struct Named(Vec<(String, ArrayD<f32>)>);

impl Named {
    fn add<D: Dimension>(&mut self, name: String, values: Array<f32, D>) {
        self.0.push((name, values.into_dyn()));
    }

    fn dense(&mut self, name: &str, Filters { weights, bias }: &Filters) -> Result<()> {
        self.add(
            format!("{name}.linear.weight"),
            shaped(weights, (weights.len() / bias.len().max(1), bias.len()))?,
        );
        self.add(format!("{name}.linear.bias"), Array1::from(bias.clone()));
        Ok(())
    }

    /// Keeps the middle `kept` of the `kernel` taps along each side.
    fn convolution(
        &mut self,
        name: &str,
        Filters { weights, bias }: &Filters,
        kernel: usize,
        kept: usize,
    ) -> Result<()> {
        let inputs = weights.len() / kernel.max(1) / kernel.max(1) / bias.len().max(1);
        let taps = shaped(weights, (kernel, kernel, inputs, bias.len()))?;
        let middle = (kernel - kept) / 2..(kernel + kept) / 2;
        self.add(
            format!("{name}.conv.weight"),
            taps.slice_move(s![middle.clone(), middle, .., ..]).permuted_axes([3, 2, 0, 1]),
        );
        self.add(format!("{name}.conv.bias"), Array1::from(bias.clone()));
        Ok(())
    }

    /// A branch of MSCNN-CA, and its config.
    fn branch(
        &mut self,
        name: &str,
        [conv1, conv2, dense1, dense2]: &[Weighted; 4],
        window: usize,
    ) -> Result<BranchConfig> {
        self.convolution(&format!("{name}.conv1"), &conv1.filters, conv1.span, conv1.span)?;
        self.convolution(&format!("{name}.conv2"), &conv2.filters, conv2.span, conv2.span)?;
        self.dense(&format!("{name}.dense1"), &dense1.filters)?;
        self.dense(&format!("{name}.dense2"), &dense2.filters)?;
        Ok(BranchConfig {
            window,
            channels: [conv1.outputs(), conv2.outputs()],
            dense: [dense1.outputs(), dense2.outputs()],
            activation: conv1.activation,
            ..LenetConfig::paper().network
        })
    }

    /// A block was one 2-D convolution over all dates, with its normalisation folded in: 9 dilated taps and then 9 plain
    /// ones, each `[date read, input, date written, output]`. Gives its outputs for each date.
    fn block(&mut self, name: &str, Filters { weights, bias }: &Filters, dates: usize) -> Result<usize> {
        let outputs = bias.len() / dates;
        let inputs = weights.len() / 18 / dates / bias.len().max(1);
        let banded = shaped(weights, (18, dates, inputs, dates, outputs))?;
        for (half, kernel) in ["dilated", "plain"].into_iter().enumerate() {
            let weight =
                Array::from_shape_fn((outputs, inputs, 3, 3, 3), |(output, input, depth, row, col)| {
                    let written = usize::from(depth == 0);
                    banded[(9 * half + 3 * row + col, written + depth - 1, input, written, output)]
                });
            self.add(format!("{name}.{kernel}.weight"), weight);
        }
        self.add(format!("{name}.norm.beta"), Array1::from(bias[..outputs].to_vec()));
        // With Burn's epsilon, these leave the sums as they are.
        for (statistic, value) in [("gamma", 1.0), ("running_mean", 0.0), ("running_var", 1.0 - 1e-5)] {
            self.add(format!("{name}.norm.{statistic}"), Array1::from_elem(outputs, value));
        }
        Ok(outputs)
    }

    fn trained<N: Network>(self, config: N::Config, inputs: usize, transitions: &Transitions) -> Trained<N> {
        Trained {
            config,
            channels: Channels { inputs, labels: transitions.groups().len() },
            weights: self.0.into_iter().collect(),
        }
    }
}

/// Reads the scorer that follows the header.
pub(crate) fn load(
    kind: Kind,
    mut file: ModelFile<'_>,
    transitions: &Transitions,
) -> Result<Arc<dyn AnyScorer>> {
    match kind.name {
        "logistic" | "ann" | "bp" | "ga-bp" | "cnn" | "lenet" | "mscnn" => {
            networks(kind.name, file.read()?, transitions)
        }
        "deep-ca" => checked(deep_ca(file.read()?, transitions)?, transitions),
        "auto" => checked(auto(file.read()?, transitions)?, transitions),
        _ => (kind.load)(file, transitions),
    }
}

fn networks(kind: &str, stored: Networks, transitions: &Transitions) -> Result<Arc<dyn AnyScorer>> {
    let Networks { inputs, window, networks, svm, readout } = stored;
    let count = inputs.len();
    let mut named = Named::default();
    if let ("mscnn", Some(Svm { origin, layers })) = (kind, svm) {
        let mut config = MscnnConfig::paper();
        for (number, branch) in networks.into_iter().enumerate() {
            config.network =
                named.branch(&format!("branches.{number}"), &exactly(branch.weighted())?, window)?;
        }
        let [kernels, sums] = exactly(layers.weighted())?;
        config.svm_vectors = kernels.outputs();
        named.add("svm.origin".into(), Array1::from(origin));
        named.dense("svm.kernels", &kernels.filters)?;
        named.dense("svm.sums", &sums.filters)?;
        return checked(
            FittedNetwork::<Mscnn>::new(named.trained(config, count, transitions), inputs, readout),
            transitions,
        );
    }
    let [network] = exactly(networks)?;
    let mut layers = network.weighted();
    named.dense("output", &layers.pop().ok_or_else(damaged)?.filters)?;
    match kind {
        "logistic" => checked(
            FittedNetwork::<Regression>::new(named.trained((), count, transitions), inputs, readout),
            transitions,
        ),
        "lenet" => {
            let layers = exactly(layers)?;
            let config = LenetConfig {
                network: named.branch("branch", &layers, window)?,
                branch: layers[0].span / 2,
                ..LenetConfig::paper()
            };
            checked(
                FittedNetwork::<Lenet>::new(named.trained(config, count, transitions), inputs, readout),
                transitions,
            )
        }
        "cnn" => {
            let layers: [_; 3] = exactly(layers)?;
            for (number, layer) in layers.iter().enumerate() {
                let kept = layer.span.min((window >> number).saturating_mul(2).saturating_sub(1));
                named.convolution(&format!("convolutions.{number}"), &layer.filters, layer.span, kept)?;
            }
            let config = CnnConfig {
                window,
                kernel: layers[0].span,
                channels: layers.each_ref().map(Weighted::outputs),
                ..CnnConfig::paper()
            };
            checked(
                FittedNetwork::<Cnn>::new(named.trained(config, count, transitions), inputs, readout),
                transitions,
            )
        }
        _ => {
            let [hidden] = exactly(layers)?;
            named.dense("hidden", &hidden.filters)?;
            let config = PerceptronConfig {
                hidden: HiddenUnits::Exactly(hidden.outputs()),
                activation: hidden.activation,
                ..AnnConfig::paper().network
            };
            let fitted =
                FittedNetwork::<Perceptron>::new(named.trained(config, count, transitions), inputs, readout);
            checked(fitted.following_map(), transitions)
        }
    }
}

fn deep_ca(stored: Deep, transitions: &Transitions) -> Result<FittedNetwork<DeepCa>> {
    let Deep { inputs, dates, spacing, layers: DeepLayers { blocks, gates, peepholes, head }, readout } =
        stored;
    ca_core::Error::check_range("dates", dates, 2..=12)?;
    let mut named = Named::default();
    let mut config = DeepCaConfig { dates, memory: gates.bias.len() / 4, ..DeepCaConfig::paper() };
    for (number, block) in exactly::<_, 3>(blocks.weighted())?.iter().enumerate() {
        config.channels[number] = named.block(&format!("blocks.{number}"), &block.filters, dates)?;
    }
    named.convolution("lstm.gates", &gates, 3, 3)?;
    named.add("lstm.peepholes".into(), shaped(&peepholes, (3, 3, 3, config.memory))?);
    let mut head = head.weighted();
    named.dense("output.1", &head.pop().ok_or_else(damaged)?.filters)?;
    config.dense = head.iter().map(Weighted::outputs).collect();
    for (number, layer) in head.iter().enumerate() {
        named.dense(&format!("dense.{number}.1"), &layer.filters)?;
    }
    let trained = named.trained(config, dates * inputs.len(), transitions);
    Ok(FittedNetwork::new(trained, inputs, readout).reading(Sequence { dates, spacing }))
}

fn auto(Auto { inputs, experts, network, readout }: Auto, transitions: &Transitions) -> Result<auto::Fitted> {
    let network = network.map(|(layers, channels)| -> Result<_> {
        let mut named = Named::default();
        let kernels = [("near", 3), ("far", 3), ("hidden", 1), ("output", 1)];
        for ((name, kernel), layer) in kernels.into_iter().zip(exactly::<_, 4>(layers.weighted())?) {
            named.convolution(name, &layer.filters, kernel, kernel)?;
        }
        Ok((named.trained((), channels.len(), transitions), channels))
    });
    Ok(auto::Fitted { inputs, targets: experts, network: network.transpose()?, pretrained: None, readout })
}
