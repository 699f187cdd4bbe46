//! Maps of whole-number codes, one byte a cell.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use ca_core::{Legend, NODATA};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::metadata::LOST_MARKER;
use crate::raster::Raster;
use crate::window::Window;

/// Whole numbers up to this size are exact in an `f64`.
const MAX_CODE: f64 = (1_u64 << 53) as f64;
/// Codes from minus this up to twice this, which is every 16-bit one, are found without a lock.
const QUICK: i64 = 1 << 15;
/// Cells are compared this many at a time.
const RUN: usize = 16;

/// A class map before it has a legend: the codes that occur in it, and which each cell has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeMap {
    /// Each code with its number of cells, by rising code.
    counts: Vec<(i64, u64)>,
    /// An index into `counts`, or [`NODATA`].
    cells: Array2<u8>,
}

impl CodeMap {
    /// Each code that occurs, rising, with its number of cells.
    pub fn counts(&self) -> &[(i64, u64)] {
        &self.counts
    }

    /// Each cell's index in [`CodeMap::counts`], or [`NODATA`].
    pub fn cells(&self) -> ArrayView2<'_, u8> {
        self.cells.view()
    }

    /// Makes nodata of the cells that are not `inside`, and counts again.
    ///
    /// # Errors
    /// If `inside` has another shape.
    pub fn within(mut self, inside: ArrayView2<'_, bool>) -> Result<Self> {
        if inside.dim() != self.cells.dim() {
            let (found, expected) = (inside.dim(), self.cells.dim());
            return Err(ca_core::Error::Shape { layer: "the boundary".to_owned(), found, expected }.into());
        }
        self.cells.zip_mut_with(&inside, |cell, &inside| *cell = if inside { *cell } else { NODATA });
        Ok(Self::new(self.counts.into_iter().map(|(code, _)| code).collect(), self.cells))
    }

    /// Renumbers `cells`, which index `codes`, by rising code, and drops the codes that no cell has.
    fn new(codes: Vec<i64>, cells: Array2<u8>) -> Self {
        Self::renumbered(&tally(cells.view()), |index| codes.get(index).copied(), cells)
    }

    /// `code` gives the code, if any, for which a value of `cells` stands, and `tally` how many cells have each value.
    fn renumbered(tally: &[u64; 256], code: impl Fn(usize) -> Option<i64>, mut cells: Array2<u8>) -> Self {
        let coded =
            || (0..256).filter(|&value| tally[value] > 0).filter_map(|value| Some((value, code(value)?)));
        let mut counts = BTreeMap::new();
        coded().for_each(|(value, code)| *counts.entry(code).or_default() += tally[value]);
        let mut table = [NODATA; 256];
        coded().for_each(|(value, code)| table[value] = counts.range(..code).count() as u8);
        translate(&mut cells, &table);
        Self { counts: counts.into_iter().collect(), cells }
    }

    /// Turns it, in place, into a map whose cells are `index(code)`. Nodata stays [`NODATA`].
    pub fn into_map(mut self, index: impl Fn(i64) -> u8) -> Array2<u8> {
        let mut table = [NODATA; 256];
        table.iter_mut().zip(&self.counts).for_each(|(entry, &(code, _))| *entry = index(code));
        if (0..self.counts.len()).any(|old| usize::from(table[old]) != old) {
            translate(&mut self.cells, &table);
        }
        self.cells
    }
}

fn translate(cells: &mut Array2<u8>, table: &[u8; 256]) {
    let rows = cells.axis_chunks_iter_mut(Axis(0), 64).into_par_iter();
    rows.for_each(|rows| {
        let (runs, rest) = rows.into_slice().expect("a map is in row-major order").as_chunks_mut::<RUN>();
        for run in runs {
            let new = |cell: u8| table[usize::from(cell)];
            *run = if *run == [run[0]; RUN] { [new(run[0]); RUN] } else { run.map(new) };
        }
        rest.iter_mut().for_each(|cell| *cell = table[usize::from(*cell)]);
    });
}

/// Numbers codes in the order that any thread first meets them.
pub(crate) struct Coder<'a> {
    path: &'a Path,
    codes: Mutex<Vec<i64>>,
    quick: Vec<AtomicU8>,
}

impl<'a> Coder<'a> {
    pub(crate) fn new(path: &'a Path) -> Self {
        Self { path, codes: Mutex::default(), quick: (0..3 * QUICK).map(|_| AtomicU8::new(NODATA)).collect() }
    }

    pub(crate) fn encode(&self, values: &[f64], cells: &mut [u8]) -> Result<()> {
        let mut last = f64::NAN.to_bits();
        let mut index = NODATA;
        for (cells, values) in cells.chunks_mut(RUN).zip(values.chunks(RUN)) {
            // Most of a map is long runs of one code.
            if values.iter().fold(0, |differs, value| differs | (value.to_bits() ^ last)) == 0 {
                cells.fill(index);
                continue;
            }
            for (cell, &value) in cells.iter_mut().zip(values) {
                if value.to_bits() != last {
                    (last, index) = (value.to_bits(), self.index(value)?);
                }
                *cell = index;
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn index(&self, value: f64) -> Result<u8> {
        let code = value as i64;
        let slot = self.quick.get(code.wrapping_add(QUICK) as usize).filter(|_| code as f64 == value);
        match slot.map(|slot| slot.load(Relaxed)) {
            Some(index) if index != NODATA => Ok(index),
            _ if value.is_nan() || value.abs() >= LOST_MARKER => Ok(NODATA),
            _ => self
                .register(value)
                .inspect(|&index| slot.into_iter().for_each(|slot| slot.store(index, Relaxed))),
        }
    }

    fn register(&self, value: f64) -> Result<u8> {
        let refuse = |what: String| {
            let remedy = "classify it first, or use it as a quantity";
            Err(Error::content(self.path, format!("holds {what}, so it is not a map of classes; {remedy}")))
        };
        if value.fract() != 0.0 || value.abs() > MAX_CODE {
            return refuse(format!(
                "the value {}, where a whole number of up to 15 digits is needed",
                value as f32
            ));
        }
        let mut codes = self.codes.lock().unwrap_or_else(PoisonError::into_inner);
        match codes.iter().position(|&code| code == value as i64) {
            Some(index) => Ok(index as u8),
            None if codes.len() == Legend::MAX_CLASSES => {
                refuse(format!("more than {} different values", Legend::MAX_CLASSES))
            }
            None => {
                codes.push(value as i64);
                Ok(codes.len() as u8 - 1)
            }
        }
    }

    /// The result does not depend on the order in which codes were met.
    pub(crate) fn finish(self, cells: Array2<u8>) -> CodeMap {
        CodeMap::new(self.into_codes(), cells)
    }

    fn into_codes(self) -> Vec<i64> {
        self.codes.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

fn tally(cells: ArrayView2<'_, u8>) -> [u64; 256] {
    let count = |rows: ArrayView2<'_, u8>| {
        let mut counts = [0; 256];
        let cells = ca_core::row_major(rows);
        let (runs, rest) = cells.as_chunks::<RUN>();
        for run in runs {
            if *run == [run[0]; RUN] {
                counts[usize::from(run[0])] += RUN as u64;
            } else {
                run.iter().for_each(|&cell| counts[usize::from(cell)] += 1);
            }
        }
        rest.iter().for_each(|&cell| counts[usize::from(cell)] += 1);
        counts
    };
    let add = |a: [u64; 256], b: [u64; 256]| std::array::from_fn(|index| a[index] + b[index]);
    cells.axis_chunks_iter(Axis(0), 64).into_par_iter().map(count).reduce(|| [0; 256], add)
}

impl Raster {
    /// The whole band as codes, with no wider copy of it made.
    ///
    /// # Errors
    /// As [`Raster::read`]; if it is a colour picture; or if a value is not whole or there are over
    /// [`Legend::MAX_CLASSES`] different ones.
    pub fn read_codes(&self) -> Result<CodeMap> {
        self.check_not_picture()?;
        if let Some(map) = self.codes_from_bytes(&self.whole()?)? {
            return Ok(map);
        }
        let coder = Coder::new(self.path());
        let cells = self.read_whole(&|values: &[f64], cells: &mut [u8]| coder.encode(values, cells))?;
        Ok(coder.finish(cells))
    }

    /// The codes in `window`, if the band is stored as bytes. Each byte that occurs is then decoded once, and not for each
    /// of its cells.
    pub(crate) fn codes_from_bytes(&self, window: &Window) -> Result<Option<CodeMap>> {
        let Some(reader) = self.byte_reader() else { return Ok(None) };
        let mut bytes = Array2::zeros(window.shape());
        (reader.copy)(window, bytes.view_mut())?;
        let tally = tally(bytes.view());
        let coder = Coder::new(self.path());
        let mut indices = [NODATA; 256];
        for byte in (0..=u8::MAX).filter(|&byte| tally[usize::from(byte)] > 0) {
            let mut value = [if reader.is_signed { byte.cast_signed().into() } else { byte.into() }];
            self.decode(&mut value);
            indices[usize::from(byte)] = coder.index(value[0])?;
        }
        let codes = coder.into_codes();
        Ok(Some(CodeMap::renumbered(&tally, |byte| codes.get(usize::from(indices[byte])).copied(), bytes)))
    }
}
