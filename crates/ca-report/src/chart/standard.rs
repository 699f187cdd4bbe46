//! The usual charts of a model's quality, each with its caption.

use ca_core::TrainingCurve;
use ca_metrics::{Reliability, Toc};

use super::{Chart, Series};

impl Chart {
    /// The total operating characteristic of one or more named models, within the bounds of the first.
    pub fn toc(title: impl Into<String>, curves: &[(&str, &Toc)]) -> Self {
        let (cells, changed) =
            curves.first().map_or((0.0, 0.0), |(_, toc)| (toc.cells as f64, toc.changed as f64));
        let curves = curves.iter().map(|(name, toc)| {
            let name = toc.auc.map_or(name.to_string(), |auc| format!("{name}, AUC {auc:.3}"));
            Series::new(name, toc.points.iter().map(|point| (point.chosen as f64, point.hits as f64)))
        });
        let bounds = [
            Series::new("random", [(0.0, 0.0), (cells, changed)]).reference(),
            Series::new("perfect", [(0.0, 0.0), (changed, changed), (cells, changed)]).reference(),
        ];
        Self::lines(title, "cells chosen, most suitable first", "changed cells found", curves.chain(bounds)).caption(
            "The sooner the curve rises, the better suitability ranks the cells. Remote land that plainly will not \
             change raises the AUC, so a high AUC can go with a low figure of merit.",
        )
    }

    /// The observed rate of change against the predicted probability.
    pub fn reliability(title: impl Into<String>, reliability: &Reliability) -> Self {
        let points = || reliability.bins.iter().map(|bin| (bin.predicted, bin.observed));
        let most = points().map(|(predicted, observed)| predicted.max(observed)).fold(0.0, f64::max);
        let name = reliability
            .brier_skill
            .map_or("model".to_owned(), |skill| format!("model, Brier skill {skill:.3}"));
        let series =
            [Series::new(name, points()), Series::new("perfect", [(0.0, 0.0), (most, most)]).reference()];
        Self::lines(title, "predicted probability of change", "share that changed", series).caption(
            "Each point pools cells with a like probability. Below the dashed line, the model promised more change than \
             came. The highest points may rest on few cells.",
        )
    }

    /// Loss as training went on.
    pub fn training(title: impl Into<String>, curve: &TrainingCurve) -> Self {
        let parts = [("trained on", &curve.training), ("held out", &curve.validation)];
        let series = parts.into_iter().filter(|(_, losses)| !losses.is_empty()).map(|(name, losses)| {
            Series::new(name, (1u32..).zip(losses).map(|(round, &loss)| (round.into(), loss.into())))
        });
        Self::lines(title, "epoch or round", "loss", series)
    }
}
