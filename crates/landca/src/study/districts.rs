//! Drivers made by joining a table of figures to a layer of districts.

use ca_core::{Grid, Year};
use ca_io::{Table, match_labels};
use ndarray::{Array2, Zip};

use super::error::{Result, Within};
use super::layers::{Layers, ZoneLayer};
use super::section::Section;
use super::source::{Source, locate};

/// Interpolation takes time for every pair of a cell and a district.
const MAX_INTERPOLATED: usize = 2000;

#[derive(Clone, Debug)]
pub(super) struct Join {
    table: String,
    key: String,
    column: Option<String>,
    encoding: Option<String>,
    interpolate: bool,
}

impl Join {
    pub(super) const KEYS: &[&str] = &["table", "key", "column", "interpolate"];

    pub(super) fn parse(section: &Section) -> Result<Option<Self>> {
        let Some(table) = section.text("table")? else {
            let stray = Self::KEYS.iter().find(|key| section.table.contains_key(**key));
            return stray
                .map_or(Ok(None), |key| Err(section.invalid(format!("`{key}` needs a `table`; add one"))));
        };
        let key = section.text("key")?.or(section.text("field")?);
        Ok(Some(Self {
            key: key
                .ok_or_else(|| section.invalid(format!("set `key` to the column of districts in {table}")))?,
            table: table.trim().replace('\\', "/"),
            column: section.text("column")?,
            encoding: section.text("encoding")?,
            interpolate: section.flag("interpolate")?,
        }))
    }
}

impl Layers<'_> {
    /// A layer for each year of the table, each made from that year's figures alone. An undated table has `year`.
    pub(super) fn join(
        &mut self,
        source: &Source,
        join: &Join,
        year: Option<Year>,
    ) -> Result<Vec<(Option<Year>, Array2<f32>)>> {
        if join.interpolate {
            self.require_whole(source, "`interpolate`", "remove it")?;
        }
        let zones = self.zones(source)?;
        let table = &join.table;
        let path = locate(self.folder, table, &source.name)?;
        let mut records = Table::open(path, join.encoding.as_deref())
            .and_then(|table| table.records_of_districts(&join.key))
            .within(&source.name)?;
        records.remove_totals(|name| zones.labels.iter().any(|label| label.trim() == name));
        let statistics = records.statistics(join.column.as_deref()).within(&source.name)?;
        self.record.files.insert(table.clone());
        let centres = centres(&zones);
        let mut layers = Vec::new();
        for (date, figures) in statistics {
            if date.is_some() && year.is_some() {
                return Err(source.invalid(format!("{table} has years of its own; remove `year`")));
            }
            let (keys, figures): (Vec<_>, Vec<_>) = figures.into_iter().unzip();
            let figures =
                Vec::from_iter(match_labels(&zones.labels, &keys).into_iter().map(|row| Some(figures[row?])));
            let on_grid = || centres.iter().enumerate().filter_map(|(zone, centre)| Some((zone, (*centre)?)));
            let known: Vec<_> =
                on_grid().filter_map(|(zone, centre)| Some((centre, figures[zone]?))).collect();
            let lacking: Vec<_> = on_grid()
                .filter(|&(zone, _)| figures[zone].is_none())
                .map(|(zone, _)| &zones.labels[zone])
                .collect();
            let examples = &lacking[..lacking.len().min(5)];
            let when = date.map(|d| format!(" for {d}")).unwrap_or_default();
            if known.is_empty() && !self.is_chunk() {
                let file = &source.file;
                let key = &join.key;
                return Err(source.invalid(format!(
                    "`{key}` in {table} names no district of {file}{when}, such as {examples:?}; check `key` and `field`"
                )));
            }
            if !lacking.is_empty() && !self.is_chunk() {
                let count = lacking.len();
                self.note(
                    source,
                    &format!(
                        "has no figure{when} in {table} for {count} of its districts, such as {examples:?}"
                    ),
                );
            }
            if join.interpolate && known.len() > MAX_INTERPOLATED {
                let count = known.len();
                return Err(source.invalid(format!(
                    "{count} districts are more than the {MAX_INTERPOLATED} that can be interpolated; remove `interpolate`"
                )));
            }
            let by_zone: Vec<_> =
                figures.iter().map(|figure| figure.map_or(f32::NAN, |figure| figure as f32)).collect();
            let layer = match join.interpolate {
                true => inverse_distance(&known, self.grid),
                false => zones.cells.mapv(|zone| by_zone.get(usize::from(zone)).copied().unwrap_or(f32::NAN)),
            };
            layers.push((date.or(year), layer));
        }
        Ok(layers)
    }
}

/// Each zone's mean `[row, column]`, if it has a cell.
fn centres(zones: &ZoneLayer) -> Vec<Option<[f64; 2]>> {
    let mut sums = vec![[0.0; 3]; zones.labels.len()];
    for ((row, col), &zone) in zones.cells.indexed_iter() {
        if let Some(sum) = sums.get_mut(usize::from(zone)) {
            *sum = [sum[0] + row as f64, sum[1] + col as f64, sum[2] + 1.0];
        }
    }
    sums.into_iter().map(|[rows, cols, cells]| (cells > 0.0).then(|| [rows / cells, cols / cells])).collect()
}

/// Shepard's (1968) mean of the figures, weighted by one over the squared distance to each centre.
fn inverse_distance(known: &[([f64; 2], f64)], grid: &Grid) -> Array2<f32> {
    let mut layer = Array2::zeros(grid.shape());
    Zip::indexed(&mut layer).par_for_each(|(row, col), value| {
        let cell = grid.cell_shape((row, col));
        let (sum, total) =
            known.iter().fold((0.0, 0.0), |(sum, total), ([centre_row, centre_col], figure)| {
                let squared = cell.distance(row as f64 - centre_row, col as f64 - centre_col).powi(2);
                let weight = 1.0 / squared.max(1e-12);
                (sum + weight * figure, total + weight)
            });
        *value = (sum / total) as f32;
    });
    layer
}
