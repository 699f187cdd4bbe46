//! One method's run on a trial.

use std::time::Instant;

use ca_core::{
    AllocatorKind, Fit, Legend, Method, ModelSource, Progress, Provenance, Result, Stage, row_major,
};
use ca_features::{Influence, influences};
use ca_metrics::{Interval, Reliability, Scores, Toc};
use ndarray::{Array2, CowArray, Ix2};
use rayon::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::verdict::Tally;
use super::{NullScore, Protocol, Trial, Verdict, blocks};
use crate::extrapolation::TrainingRange;
use crate::runner::{self, RandomRuns, Run, Runner, Steps, Timeline};
use crate::seconds::timed;
use crate::{DemandGap, Note, Seconds, Step};

/// A method's simulation of a [`Trial`], and its scores. It serialises as in `metrics.json`.
#[derive(Clone, Debug)]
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
    /// A 95% spatial block bootstrap interval for [`Attempt::fom`], widened by the spread over seeds if there are several.
    pub fom_interval: Option<Interval>,
    /// How it stands against the best null model.
    pub verdict: Verdict,
    /// How well suitability alone ranks the cells that changed, with the AUC.
    pub toc: Toc,
    /// How well suitability serves as a probability of change, if the model says that it is one.
    pub reliability: Option<Reliability>,
    /// How far the simulation missed its demand. Only an allocator that need not [meet
    /// demand](ca_core::Allocator::meets_demand) can, such as a threshold with no top-up or no cap.
    pub demand_gap: Option<DemandGap>,
    /// Where the time went.
    pub seconds: Seconds,
    /// What [`Trial::validate`] keeps and [`Trial::compare`] does not.
    pub detail: Option<Detail>,
    /// The method, with its settings.
    pub method: Method,
    /// What was assumed or found doubtful in this run, the notes of the fit included.
    pub notes: Vec<Note>,
    legend: Legend,
    pub(super) tally: Tally,
    /// That of the runs without suspect layers, if there were any.
    pub(super) fair: Option<Tally>,
}

impl Attempt {
    /// The figure of merit of all its runs together. With one seed, it is that of [`Attempt::scores`].
    pub fn fom(&self) -> Option<f64> {
        self.tally.fom()
    }

    /// The figure of merit by which methods are ranked: that without any [suspect](crate::Suspect) layers. It is `None`
    /// if the model cannot run without them.
    pub fn fair_fom(&self) -> Option<f64> {
        self.verdict.suspicion.as_ref().map_or(self.fom(), |suspicion| suspicion.fom_without)
    }

    /// The figure of merit under each seed.
    pub fn fom_by_seed(&self) -> &[f64] {
        &self.tally.foms
    }

    /// The final map in the user's codes, with `nodata` where it has none.
    pub fn codes(&self, nodata: i64) -> Array2<i64> {
        self.legend.decode(self.simulated.view(), nodata)
    }
}

impl Serialize for Attempt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut record = json!(self.scores);
        record["model"] = json!(self.name);
        record["fom_interval"] = json!(self.fom_interval);
        record["fom_by_seed"] = json!(self.fom_by_seed());
        record["verdict"] = json!(self.verdict);
        record["verdict"]["sentence"] = json!(self.verdict.to_string());
        record["auc"] = json!(self.toc.auc);
        record["reliability"] = json!(self.reliability);
        record["demand_gap"] = json!(self.demand_gap);
        record["influences"] = json!(self.detail.as_ref().map(|detail| &detail.influences));
        record["realisation"] = json!(self.detail.as_ref().map(|detail| &detail.realisation_scores));
        record["notes"] = json!(self.notes);
        record.serialize(serializer)
    }
}

/// The bulkier results of an [`Attempt`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Detail {
    /// Suitability at the start, one raster for each target, NaN where it was not asked. In scope `Urban`,
    /// scores that are probabilities are scaled to add up to the demand.
    pub suitability: Vec<Array2<f32>>,
    /// The steps of the automaton: one, unless the method has several.
    pub steps: Vec<Step>,
    /// The final map of one run that grows as the city does, in patches.
    pub realisation: Array2<u8>,
    /// How that compares with the observed map.
    pub realisation_scores: Scores,
    /// What each driver did for the model, judged on the scored period.
    pub influences: Vec<Influence>,
}

pub(super) struct FirstFit {
    fit: Fit,
    notes: Vec<Note>,
    seconds: Seconds,
}

struct Simulated {
    run: Run,
    /// At the start.
    suitability: Vec<Array2<f32>>,
    /// Only with detail, as the influences are.
    realisation: Option<Array2<u8>>,
    influences: Vec<Influence>,
}

/// What the methods of one evaluation share.
#[derive(Clone, Copy)]
pub(super) struct Conditions<'a> {
    /// Under spatial blocks, the cells between those that a fit sees and those that it predicts.
    pub(super) gap: usize,
    pub(super) is_detailed: bool,
    pub(super) progress: Progress<'a>,
}

/// Whether the model was fitted to maps, now or before it was stored.
fn has_learned(method: &Method, fit: &Fit) -> bool {
    matches!(method.source(), ModelSource::Learned(_))
        || matches!(fit.model.provenance(), Provenance::Trained(_))
}

impl Trial {
    /// The fit with the trial's own seed.
    pub(super) fn first_fit(&self, method: &Method, conditions: Conditions<'_>) -> Result<FirstFit> {
        let mut seconds = Seconds::default();
        let (fit, notes) = timed(&mut seconds.fit, || self.fit(method, self.seed(), conditions))?;
        Ok(FirstFit { fit, notes, seconds })
    }

    pub(super) fn attempt(
        &self,
        method: &Method,
        FirstFit { fit, mut notes, mut seconds }: FirstFit,
        nulls: &[NullScore],
        conditions: Conditions<'_>,
    ) -> Result<Attempt> {
        let start = self.start();
        let seed = self.seed();
        let progress = conditions.progress;
        let model = fit.model.as_ref();
        let is_trained = matches!(method.source(), ModelSource::Learned(_));
        let has_learned = has_learned(method, &fit);
        let Simulated { run, suitability, realisation, influences } =
            self.simulate(method, &fit, seed, &mut seconds, conditions)?;

        let scoring = Instant::now();
        progress.report(Stage::Scoring, 0, 1)?;
        let maps = self.comparison(run.map.view())?;
        let ranking = || -> Result<_> {
            let of_change = self.suitability_for_change(&suitability);
            let reliability = model.is_probability().then(|| maps.reliability(of_change.view()).ok());
            Ok((maps.toc(of_change.view())?, reliability.flatten()))
        };
        let placement = || -> Result<_> {
            let realised = realisation.as_ref().map(|map| self.comparison(map.view())?.scores(start.grid()));
            Ok((maps.scores(start.grid())?, maps.blocks(), realised.transpose()?))
        };
        let (ranking, placement) = self.outlook.both(ranking, placement);
        let (toc, reliability) = ranking?;
        let (scores, blocks, realisation_scores) = placement?;
        let detail = realisation.zip(realisation_scores).map(|(realisation, realisation_scores)| Detail {
            suitability,
            steps: run.steps,
            realisation,
            realisation_scores,
            influences,
        });

        notes.extend(run.notes);
        notes.extend(
            (!has_learned && model.provenance() == Provenance::Unknown).then_some(Note::MadeElsewhere),
        );
        let has_patches = method.recipe().allocator == AllocatorKind::Patches;
        notes.extend(
            (has_patches && self.protocol() == Protocol::SpatialBlocks)
                .then_some(Note::PatchesFromScoredPeriod),
        );
        let range = TrainingRange::of(method, self.automaton_task(seed)?.as_ref(), &self.outlook)?;
        let beyond = range.beyond(std::slice::from_ref(start), self.transitions())?;
        notes.extend(beyond.map(|found| Note::Extrapolation(found.cells)));
        notes.extend(runner::notes(method, &fit, self.start()));
        seconds.score += scoring.elapsed().as_secs_f64();

        let mut tally = Tally::new(blocks, is_trained);
        tally.is_stored = has_learned && !is_trained;
        for seed in (1..self.seeds()).map(|more| seed.wrapping_add(more.into())) {
            let (fit, _) = timed(&mut seconds.fit, || self.fit(method, seed, conditions))?;
            let plain = Conditions { is_detailed: false, ..conditions };
            let run = self.simulate(method, &fit, seed, &mut seconds, plain)?.run;
            tally.add(&self.comparison(run.map.view())?.blocks())?;
        }
        let best = NullScore::best(nulls);
        Ok(Attempt {
            name: method.name().to_owned(),
            verdict: Verdict::new((method.name(), &tally), (best.name, &best.tally), true, seed)?,
            demand_gap: (run.gap.placed != run.gap.demanded).then_some(run.gap),
            simulated: run.map,
            method: method.as_fitted(&fit),
            legend: start.legend().clone(),
            fit,
            scores,
            fom_interval: tally.interval(seed),
            fair: None,
            toc,
            reliability,
            seconds,
            detail,
            notes,
            tally,
        })
    }

    pub(super) fn fit(
        &self,
        method: &Method,
        seed: u64,
        conditions: Conditions<'_>,
    ) -> Result<(Fit, Vec<Note>)> {
        match (method.source(), self.protocol()) {
            (ModelSource::Ready(model), _) => Ok((Fit::new(model.clone()), Vec::new())),
            (ModelSource::Learned(learner), Protocol::SpatialBlocks) => {
                blocks::fit(self, learner.as_ref(), seed, conditions)
            }
            (ModelSource::Learned(learner), _) => {
                Ok((learner.fit(&self.task(&self.history, seed)?, conditions.progress)?, Vec::new()))
            }
        }
    }

    /// The run of a fitted model, as a forecast would make it.
    fn simulate(
        &self,
        method: &Method,
        fit: &Fit,
        seed: u64,
        seconds: &mut Seconds,
        Conditions { progress, is_detailed, .. }: Conditions<'_>,
    ) -> Result<Simulated> {
        let model = fit.model.as_ref();
        let task = self.automaton_task(seed)?;
        let mut runner = Runner::new(&self.outlook, method, model, task.as_ref(), progress)?;
        let timeline = Timeline::new(&self.outlook, 0, runner.steps().unwrap_or(Steps::Undated))?;
        // The influences read the features that the prediction prepares.
        let cached = (is_detailed && has_learned(method, fit)).then(|| self.start().clone().with_cache());
        let mut surfaces = runner.surfaces(&timeline, cached.as_ref().unwrap_or(self.start()).clone())?;
        let judge = |start| influences(model, &start, self.observed(), self.scope(), seed, progress);
        let allocate = || -> Result<_> {
            let run = runner.run(&timeline, &surfaces, seed)?;
            let realise =
                || RandomRuns::new(&runner, &timeline, &surfaces, &run, seed)?.realisation(progress);
            let realisation = timed(&mut seconds.allocate, || is_detailed.then(realise).transpose())?;
            Ok((run, realisation.map(|run| run.map)))
        };
        let (influences, allocated) = self
            .outlook
            .both(|| timed(&mut seconds.score, || cached.map_or(Ok(Vec::new()), judge)), allocate);
        let influences = influences?;
        let (run, realisation) = allocated?;
        *seconds = *seconds + runner.seconds;
        let suitability = runner.into_suitability(surfaces.swap_remove(0), run.gap.demanded);
        Ok(Simulated { run, suitability, realisation, influences })
    }

    /// With several targets, the share of a cell's suitability that is for others than its own.
    fn suitability_for_change<'a>(&self, layers: &'a [Array2<f32>]) -> CowArray<'a, f32, Ix2> {
        if let [layer] = layers {
            return layer.view().into();
        }
        let layers: Vec<_> = layers.iter().map(|layer| row_major(layer.view())).collect();
        let map = row_major(self.start_map());
        let share = map.par_iter().enumerate().map(|(cell, &class)| {
            let all: f32 = layers.iter().map(|layer| layer[cell]).sum();
            let share = |own: usize| (all - layers[own][cell]) / all.max(f32::MIN_POSITIVE);
            self.transitions().target_of(class).map_or(f32::NAN, share)
        });
        let share =
            Array2::from_shape_vec(self.start_map().dim(), share.collect()).expect("each cell has a share");
        share.into()
    }
}
