//! What is decided from a region's survey, and what is recorded at the end.

use std::collections::BTreeMap;

use ca_study::region::{Chunk, RegionDemand, Survey, Window};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::tasks::{Built, Fitted, tile_name};
use super::work::{MAPS, RECORD, Work};
use super::{Region, Step};
use crate::{Result, StudyError};

/// The version of the layout of `region.json`.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) demand: RegionDemand,
    /// The classes that some map has.
    pub(super) codes: Vec<i64>,
    /// The names of the zones, if there are any.
    zones: Vec<String>,
    /// The position among them of each code of their file.
    pub(super) zone_of: BTreeMap<String, u16>,
    pub(super) sample: Vec<Window>,
    has_protected_land: bool,
}

impl Plan {
    pub(super) const FILE: &str = "plan";
}

pub(super) fn totals_file(chunk: usize) -> String {
    format!("totals-{chunk}")
}

impl Region {
    pub(super) fn plan(&self, work: &Work<'_>) -> Result<Plan> {
        let survey = Survey::merge((0..self.cores.len()).map(|chunk| work.read(&Step::Survey.file(chunk))))?;
        let all = self.source.codes();
        let codes = Vec::from_iter(
            survey.classes().into_iter().filter_map(|class| all.get(usize::from(class)).copied()),
        );
        if codes.is_empty() {
            return Err(StudyError::invalid("[maps]", "they have no valid cell; check their nodata").into());
        }
        let (study, corner) = self.source.corner(&self.settings)?;
        let (needs, zones, zone_of) = study.region_demand(&survey.zones())?;
        let demand = survey.demand(&corner, &needs, (&zones, &zone_of))?;
        let shape = self.source.place.shape();
        for (chunk, core) in self.cores.iter().enumerate() {
            work.write(&totals_file(chunk), &survey.totals(&core.grown(Chunk::HALO, shape)))?;
        }
        let sample = survey.sample(shape, self.settings.options.seed);
        Ok(Plan { demand, codes, zones, zone_of, sample, has_protected_land: survey.has_protected_land() })
    }

    pub(super) fn finish(&self, work: &Work<'_>, plan: &Plan) -> Result<()> {
        // A process that was killed may have moved some results into place already.
        if !work.has(RECORD) {
            let fitted: Fitted = work.read(&Step::Fit.file(0))?;
            for (name, legend) in MAPS.into_iter().zip([Some(&fitted.legend), None]) {
                let tiles = Vec::from_iter(self.cores.iter().map(|core| tile_name(name, core)));
                ca_io::write_vrt(&work.path(&format!("{name}.vrt")), &self.source.place, &tiles, legend)?;
            }
            work.write_bytes(RECORD, format!("{:#}\n", self.record(work, plan, fitted)?).as_bytes())?;
        }
        work.publish()
    }

    fn record(&self, work: &Work<'_>, plan: &Plan, fitted: Fitted) -> Result<serde_json::Value> {
        let mut sums = BTreeMap::<_, (u64, f64)>::new();
        for chunk in 0..self.cores.len() {
            for Built { zone, code, cells, square_metres } in
                work.read::<Vec<Built>>(&Step::Write.file(chunk))?
            {
                let sum = sums.entry((zone, code)).or_default();
                *sum = (sum.0 + cells, sum.1 + square_metres);
            }
        }
        let row = |((zone, code), (cells, square_metres)): ((u16, i64), (u64, f64))| {
            let class =
                fitted.legend.classes().iter().find(|class| class.code == code).map(|class| &class.name);
            json!({ "zone": plan.zones.get(usize::from(zone)), "class": class, "cells": cells, "hectares": square_metres / 1e4 })
        };
        let (study, _) = self.source.corner(&self.settings)?;
        let unprotected = (!study.protected.is_empty() && !plan.has_protected_land).then(|| {
            (
                "The protected areas hold no mapped cell in these years; check their `values` and position."
                    .to_owned(),
                true,
            )
        });
        let notes = Vec::from_iter(plan.demand.notes.iter().chain(&fitted.notes).chain(&unprotected));
        Ok(json!({
            "format": FORMAT,
            "version": env!("CARGO_PKG_VERSION"),
            "key": work.key,
            "title": study.title,
            "from": study.history.years().last(),
            "to": self.settings.to,
            "scenario": self.settings.scenario.as_deref().unwrap_or(crate::settings::BASELINE),
            "seed": self.settings.options.seed,
            "shape": self.source.place.shape(),
            "chunk": self.settings.chunk,
            "classes": fitted.legend,
            "method": fitted.method,
            "sample": plan.sample,
            "demand": plan.demand.cells.iter().sum::<u64>(),
            "built": Vec::from_iter(sums.into_iter().map(row)),
            "adjustments": study.adjustments,
            "notes": Vec::from_iter(notes.iter().map(|(note, _)| note)),
            "warnings": Vec::from_iter(notes.iter().filter(|(_, is_warning)| *is_warning).map(|(note, _)| note)),
        }))
    }
}
