//! Every kind of model. To add one, write its file and add a line to [`KINDS`].

mod auto;
mod cnn;
mod deep_ca;
mod forest;
mod genetic;
mod logistic;
mod maxent;
mod mscnn;
mod networks;
mod perceptron;

use crate::Rule;
use crate::method::{Entry, Kind};

pub(crate) static KINDS: &[&dyn Kind] = &[
    &Entry { name: "logistic", preset: logistic::preset, paper_rule: Rule::Mscnn },
    &Entry { name: "maxent", preset: maxent::preset, paper_rule: Rule::DeepCa },
    &Entry { name: "forest", preset: forest::preset, paper_rule: Rule::DeepCa },
    &Entry { name: "ann", preset: perceptron::ann, paper_rule: Rule::Ann },
    &Entry { name: "bp", preset: perceptron::bp, paper_rule: Rule::Ann },
    &Entry { name: "ga-bp", preset: perceptron::ga_bp, paper_rule: Rule::Ann },
    &Entry { name: "cnn", preset: cnn::preset, paper_rule: Rule::Cnn },
    &Entry { name: "lenet", preset: mscnn::lenet, paper_rule: Rule::Mscnn },
    &Entry { name: "mscnn", preset: mscnn::mscnn, paper_rule: Rule::Mscnn },
    &Entry { name: "deep-ca", preset: deep_ca::preset, paper_rule: Rule::DeepCa },
    &Entry { name: "auto", preset: auto::preset, paper_rule: Rule::Plain },
];
