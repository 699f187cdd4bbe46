//! One method's run on a trial.

use ca_core::Stage;
use std::time::Instant;

use ca_core::{Change, Fit, Progress, Reach, Scope, SuitabilityModel, Surface};
use ca_metrics::{Blocks, Interval, Reliability, Scores, Toc};
use ca_models::{AllocatorKind, Influence};
use ndarray::{Array2, ArrayView2, CowArray, Ix2};
use serde::Serialize;

use super::{NullScore, Protocol, Trial, Verdict, blocks};
use crate::method::{Method, Origin};
use crate::seconds::timed;
use crate::{Result, Seconds, suitability};

/// A method's simulation of a [`Trial`], and its scores.
#[derive(Debug)]
#[non_exhaustive]
pub struct Attempt {
    /// The method's name.
    pub name: String,
    /// The model, with its notes and training curves.
    pub fit: Fit,
    /// The final map: class indices, with nodata where the start map has it.
    pub simulated: Array2<u8>,
    /// How it compares with the observed map.
    pub scores: Scores,
    /// A 95% spatial block bootstrap interval for the figure of merit.
    pub fom_interval: Option<Interval>,
    /// How it stands against the best null model.
    pub verdict: Verdict,
    /// How well suitability alone ranks the cells that changed, with the AUC.
    pub toc: Toc,
    /// How well suitability serves as a chance of change, if the model says that it is one.
    pub reliability: Option<Reliability>,
    /// How far the simulation fell short of its demand. Only the threshold allocator without top-up can.
    pub demand_gap: Option<DemandGap>,
    /// Where the time went.
    pub seconds: Seconds,
    /// What [`Trial::validate`] keeps and [`Trial::compare`] does not.
    pub detail: Option<Detail>,
    pub(crate) record: serde_json::Value,
    pub(crate) is_made_elsewhere: bool,
    pub(super) blocks: Blocks,
}

/// The bulkier results of an [`Attempt`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Detail {
    /// Suitability at the start, one raster for each target, NaN where it was not asked. In scope `Urban`,
    /// scores that are chances are scaled to add up to the demand.
    pub suitability: Vec<Array2<f32>>,
    /// The changes of each step.
    pub steps: Vec<Vec<Change>>,
    /// What each driver did for the model, judged on the scored period.
    pub influences: Vec<Influence>,
}

/// Demand that a simulation left unmet, in cells. It displays as a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DemandGap {
    /// The changes asked for.
    pub demanded: u64,
    /// The changes made.
    pub placed: u64,
}

impl std::fmt::Display for DemandGap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self { demanded, placed }, short) = (self, self.demanded - self.placed);
        write!(
            f,
            "The threshold let {placed} of the {demanded} cells demanded change, {short} short; `top_up = true` meets demand."
        )
    }
}

impl Trial {
    pub(super) fn attempt(
        &self,
        method: &Method,
        nulls: &[NullScore],
        detailed: bool,
        progress: Progress<'_>,
    ) -> Result<Attempt> {
        self.check(method)?;
        let (task, start, mut seconds) = (self.task()?, self.plan.start(), Seconds::default());
        let automaton = method.automaton(Some(&task))?;
        let mut fit = timed(&mut seconds.fit, || match (&method.origin, self.protocol()) {
            (Origin::Ready(model, _), _) => Ok(Fit::new(model.clone())),
            (Origin::Learned(learner), Protocol::SpatialBlocks) => {
                blocks::fit(self, learner.as_ref(), progress)
            }
            (Origin::Learned(learner), _) => Ok(learner.fit(&task, progress)?),
        })?;
        fit.notes.extend(method.notes.iter().cloned().map(Into::into));
        let is_made_elsewhere =
            matches!(method.origin, Origin::Ready(_, None)) && method.model["kind"] != "constant";
        if is_made_elsewhere {
            fit.notes.push(
                "This suitability was made elsewhere, so landca cannot tell which years it saw.".into(),
            );
        }
        if self.protocol() == Protocol::SpatialBlocks && method.recipe().allocator == AllocatorKind::Patches {
            fit.notes
                .push("With no earlier period, the sizes of new patches come from the scored one.".into());
        }
        let model = fit.model.as_ref();

        let influences = timed(&mut seconds.score, || match method.origin {
            Origin::Learned(_) | Origin::Ready(_, Some(_)) if detailed => {
                ca_models::influences(model, start, self.observed(), self.scope(), self.seed(), progress)
            }
            _ => Ok(Vec::new()),
        })?;
        let surface = timed(&mut seconds.predict, || -> Result<_> {
            // They are usually the plan's, and a second list would add an eighth to the peak of memory.
            let cells = Some(suitability::cells(start, self.scope(), &self.settings.constraints)?);
            let others = cells.filter(|cells| cells != self.plan.cells());
            Ok(Surface::predict_from(model, start, others.as_deref().unwrap_or(self.plan.cells()), progress)?)
        })?;
        let (simulated, steps) = timed(&mut seconds.allocate, || -> Result<_> {
            let model: &dyn SuitabilityModel = if model.reach() == Reach::Nowhere { &surface } else { model };
            let mut stepper = automaton.stepper(model, &self.plan, self.seed(), progress)?;
            let steps = stepper.by_ref().collect::<Result<Vec<_>, _>>()?;
            Ok((stepper.into_map(), steps))
        })?;

        let scoring = Instant::now();
        progress.report(Stage::Scoring, 0, 1)?;
        let mut suitability = surface.into_layers();
        if model.is_probability() && self.scope() == Scope::Urban {
            suitability::match_to_gain(&mut suitability[0], self.plan.change_count());
        }
        let maps = self.comparison(simulated.view())?;
        let (scores, blocks) = (maps.scores(start.grid())?, maps.blocks());
        let of_change = self.suitability_for_change(&suitability);
        let (toc, reliability) = (
            maps.toc(of_change.view())?,
            model.is_probability().then(|| maps.reliability(of_change.view()).ok()).flatten(),
        );
        drop(of_change);
        let best = nulls.iter().fold(&nulls[0], |best, null| if null.fom > best.fom { null } else { best });
        let verdict = Verdict::new((method.name(), &blocks), (best.name, &best.blocks), true, self.seed())?;
        let gap = DemandGap {
            demanded: self.plan.change_count(),
            placed: steps.iter().map(|step| step.len() as u64).sum(),
        };
        seconds.score += scoring.elapsed().as_secs_f64();
        Ok(Attempt {
            name: method.name().to_owned(),
            fom_interval: blocks.figure_of_merit(self.seed()),
            demand_gap: (gap.placed < gap.demanded).then_some(gap),
            detail: detailed.then_some(Detail { suitability, steps, influences }),
            record: method.record(),
            is_made_elsewhere,
            fit,
            simulated,
            scores,
            verdict,
            toc,
            reliability,
            seconds,
            blocks,
        })
    }

    /// In scope `All`, the share of a cell's suitability that is for classes other than its own.
    fn suitability_for_change<'a>(&self, layers: &'a [Array2<f32>]) -> CowArray<'a, f32, Ix2> {
        if self.scope() == Scope::Urban {
            return layers[0].view().into();
        }
        let layers: Vec<ArrayView2<'_, f32>> = layers.iter().map(|layer| layer.view()).collect();
        let share = ndarray::Zip::indexed(self.start_map()).par_map_collect(|place, &own| {
            let all: f32 = layers.iter().map(|layer| layer[place]).sum();
            layers
                .get(usize::from(own))
                .map_or(f32::NAN, |own| (all - own[place]) / all.max(f32::MIN_POSITIVE))
        });
        share.into()
    }
}
