//! Guessing from the maps which code is urban, and which is nodata.

use std::collections::BTreeMap;

use ca_core::Year;
use ca_io::{CodeMap, Raster};

use super::survey::Found;
use crate::study::error::{Result, StudyError, Within};

/// Codes that programs write for nodata.
const MARKERS: [i64; 7] = [255, -128, 65_535, -9999, -32_768, i32::MAX as i64, i32::MIN as i64];
/// A marker is nodata if this share of its cells stays the same from the first map to the last.
const STILL: f64 = 0.98;

pub(super) struct Classes {
    /// Each code's cells in the first map, in the last, and in both.
    cells: BTreeMap<i64, [u64; 3]>,
    years: [Year; 2],
    nodata: Vec<i64>,
    pub(super) urban: i64,
}

pub(super) fn guess(maps: &BTreeMap<Year, Found>) -> Result<Classes> {
    let (mut cells, mut grid) = (BTreeMap::<i64, [u64; 3]>::new(), None);
    let mut ends: Vec<(Year, CodeMap)> = Vec::new();
    for (&year, file) in maps {
        let section = format!("the map of {year}");
        let raster = Raster::open(&file.path).within(&section)?;
        let alignment =
            raster.onto(grid.get_or_insert_with(|| raster.georeference().clone())).within(&section)?;
        let map = alignment.read_codes(alignment.method_for_classes()).within(&section)?;
        cells.extend(map.counts().iter().map(|&(code, _)| (code, [0; 3])));
        ends.truncate(1);
        ends.push((year, map));
    }
    let nothing =
        || StudyError::invalid("[maps]", "there are not two maps with valid cells; check their nodata");
    let [(from, first), (to, last)] = &ends[..] else { return Err(nothing()) };
    let mut table = vec![[0; 256]; 256];
    first
        .cells()
        .iter()
        .zip(last.cells())
        .for_each(|(&was, &is)| table[usize::from(was)][usize::from(is)] += 1);
    for (&(was, _), row) in first.counts().iter().zip(&table) {
        for (&(is, _), &count) in last.counts().iter().zip(row) {
            cells.entry(was).or_default()[0] += count;
            cells.entry(is).or_default()[1] += count;
            cells.entry(is).or_default()[2] += if was == is { count } else { 0 };
        }
    }
    let is_nodata = |code: &i64| {
        let [first, last, both] = cells[code];
        MARKERS.contains(code)
            && cells.len() > 2
            && (both as f64 >= STILL * first.max(last) as f64 || *code != 255)
    };
    let nodata: Vec<_> = cells.keys().copied().filter(is_nodata).collect();
    cells.retain(|code, _| !nodata.contains(code));
    // Cropland may grow as much as a city, but it also shifts about.
    let score = |&[first, last, both]: &[u64; 3]| {
        (last as f64 - first as f64) * (both as f64 / first.max(1) as f64).powi(2)
    };
    let urban = cells.iter().max_by(|a, b| score(a.1).total_cmp(&score(b.1))).ok_or_else(nothing)?;
    Ok(Classes { urban: *urban.0, cells, years: [*from, *to], nodata })
}

impl Classes {
    pub(super) fn nodata_line(&self) -> String {
        match &self.nodata[..] {
            [] => String::new(),
            codes => format!("nodata = {codes:?}    # a guess: the maps hold this, but do not tag it\n"),
        }
    }

    pub(super) fn table(&self) -> String {
        let [from, to] = self.years;
        let line = |(&code, &[first, last, both]): (&i64, &[u64; 3])| {
            let entry = match code == self.urban {
                true => format!("{code} = {{ name = \"urban\", role = \"urban\" }}"),
                false => format!("{code} = \"class {code}\""),
            };
            let kept = 100.0 * both as f64 / first.max(1) as f64;
            format!("{entry:<42}# {first} cells in {from}, of which {kept:.0}% stay; {last} in {to}\n")
        };
        format!(
            "# The urban class is a guess: code {} grows most while keeping its cells. Name the others, and give\n\
             # water {{ name = \"water\", role = \"water\" }} so that it is never built on.\n[classes]\n{}",
            self.urban,
            self.cells.iter().map(line).collect::<String>()
        )
    }
}
