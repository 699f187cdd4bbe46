//! Several rasters as the tiles of one.

use std::path::Path;

use ndarray::{Array2, s};

use crate::affine::{Affine, bounds};
use crate::align::Alignment;
use crate::decoder::{ByteReader, Decoder, Take};
use crate::error::{Error, Result};
use crate::georeference::{Georeference, TOLERANCE};
use crate::metadata::{Band, Metadata, SampleType, check_size};
use crate::raster::Raster;
use crate::resample::Resampling;
use crate::window::Window;

/// Each tile is held open, and systems allow only so many open files.
const MAX_TILES: usize = 500;
/// The fewest rows and columns that are assembled at a time.
const MIN_BLOCK: (usize, usize) = (128, 2048);

/// One band of a raster, and where it goes.
pub(crate) struct Tile {
    /// It yields stored values, and is placed in the mosaic's coordinates.
    pub(crate) raster: Raster,
    /// The cells of the mosaic that it may reach.
    pub(crate) window: Window,
    pub(crate) method: Resampling,
}

pub(crate) struct Mosaic {
    pub(crate) place: Georeference,
    /// For each band, the nodata value that it declares and its tiles from the bottom up.
    pub(crate) bands: Vec<(Option<f64>, Vec<Tile>)>,
}

pub(crate) fn check_count(path: &Path, tiles: usize) -> Result<()> {
    if tiles > MAX_TILES {
        let problem = format!("has over {MAX_TILES} tiles; list only those that the study needs");
        return Err(Error::unsupported(path, problem));
    }
    Ok(())
}

/// The mosaic on the first tile's cells that holds them all.
pub(crate) fn of_tiles(tiles: Vec<Raster>) -> Result<Raster> {
    let first =
        tiles.first().ok_or_else(|| ca_core::Error::setting("tiles", "empty", "at least one file"))?;
    let extents = tiles.iter().map(|tile| extent(tile, first)).collect::<Result<Vec<_>>>()?;
    let [low, high] = bounds(extents.iter().flatten().copied());
    let shape = ((high[1] - low[1]) as usize, (high[0] - low[0]) as usize);
    check_size(first.path(), shape, first.bands())?;
    let place = first.georeference().part(low, shape)?;
    let tile = |band: usize, (raster, [from, to]): (&Raster, &[[f64; 2]; 2])| {
        let span = |axis: usize| (from[axis] - low[axis]) as usize..(to[axis] - low[axis]) as usize;
        let raster = raster.stored_band(band).with_nodata(raster.band_list()[band].scaling.nodata);
        Tile { raster, window: Window { rows: span(1), cols: span(0) }, method: Resampling::Nearest }
    };
    let mut metadata = Metadata {
        shape,
        sample_type: first.sample_type(),
        transform: Some(Affine(place.transform())),
        crs: place.crs().cloned(),
        bands: first.band_list().to_vec(),
        is_rgb: first.is_rgb(),
    };
    for tile in &tiles[1..] {
        if tile.sample_type() != metadata.sample_type {
            metadata.sample_type = SampleType::Float64;
        }
        for (all, own) in metadata.bands.iter_mut().zip(tile.band_list()) {
            // One tile's marker may be another's value.
            all.scaling.nodata = all.scaling.nodata.filter(|_| all.scaling.nodata == own.scaling.nodata);
            all.class_names.extend(own.class_names.clone());
            all.class_colours =
                own.class_colours.iter().chain(&all.class_colours).map(|(&c, &v)| (c, v)).collect();
        }
    }
    let of_band = |(index, band): (usize, &Band)| {
        (band.scaling.nodata, tiles.iter().zip(&extents).map(|placed| tile(index, placed)).collect())
    };
    let bands = metadata.bands.iter().enumerate().map(of_band).collect();
    let files = tiles.iter().flat_map(Raster::files).cloned().collect();
    Raster::new(files, Mosaic { bands, place }, metadata)
}

/// The lowest and highest corner of `tile`, in whole columns and rows of `first`.
fn extent(tile: &Raster, first: &Raster) -> Result<[[f64; 2]; 2]> {
    let refuse = |problem: String| Err(Error::misaligned(tile.path(), problem));
    let (own, place) = (tile.georeference(), first.georeference());
    let other = first.path().display();
    let scales = |raster: &Raster| {
        Vec::from_iter(raster.band_list().iter().map(|band| (band.scaling.scale, band.scaling.offset)))
    };
    if !own.is_located() {
        return refuse("has no position, so it cannot be a tile; georeference it".to_owned());
    }
    if scales(tile) != scales(first) {
        return refuse(format!(
            "differs from {other} in its bands or their scale; list the tiles of one layer"
        ));
    }
    let reprojection = place.reprojection_from(own);
    if let Some(obstacle) = reprojection.obstacle() {
        return refuse(format!("cannot be joined to {other}: {obstacle}"));
    }
    let cells =
        Window::whole(own.shape()).samples().map(|cell| place.cell_at(reprojection.apply(own.locate(cell))));
    let [low, high] = bounds(cells);
    if low[0] > high[0] {
        return refuse(format!("lies outside the coordinate system of {other}; check its own"));
    }
    Ok([low.map(|edge| (edge + TOLERANCE).floor()), high.map(|edge| (edge - TOLERANCE).ceil())])
}

impl Decoder for Mosaic {
    fn block_shape(&self) -> (usize, usize) {
        let blocks =
            self.bands.iter().take(1).flat_map(|(_, tiles)| tiles).map(|tile| tile.raster.block_shape());
        blocks.fold(MIN_BLOCK, |most, block| (most.0.max(block.0), most.1.max(block.1)))
    }

    /// There is one if tiles of bytes fill the mosaic side by side, on its own cells and with no nodata value of their own.
    fn byte_reader(&self, band: usize) -> Option<ByteReader<'_>> {
        let (declared, tiles) = &self.bands[band];
        let whole = Window::whole(self.place.shape());
        let mut readers = Vec::new();
        for (number, Tile { raster, window, .. }) in tiles.iter().enumerate() {
            let overlaps = tiles[..number].iter().any(|other| other.window.intersection(window).cells() > 0);
            if overlaps || raster.nodata().is_some_and(|own| Some(own) != *declared) {
                return None;
            }
            let place =
                self.place.part([window.cols.start as f64, window.rows.start as f64], window.shape()).ok()?;
            readers.push((
                window,
                Alignment::new(raster, &place).coinciding_window()?,
                raster.byte_reader()?,
            ));
        }
        let is_signed = readers.first()?.2.is_signed;
        let is_filled =
            tiles.iter().map(|tile| tile.window.intersection(&whole).cells()).sum::<usize>() == whole.cells();
        (is_filled && readers.iter().all(|(.., reader)| reader.is_signed == is_signed)).then(|| {
            ByteReader::new(is_signed, move |wanted, mut cells| {
                for (window, source, reader) in &readers {
                    let part = wanted.intersection(window);
                    if part.cells() > 0 {
                        let Window { rows, cols } = part.moved(wanted, &Window::whole(wanted.shape()));
                        (reader.copy)(&part.moved(window, source), cells.slice_mut(s![rows, cols]))?;
                    }
                }
                Ok(())
            })
        })
    }

    fn tiles(&self, band: usize) -> usize {
        self.bands[band].1.iter().map(|tile| tile.raster.tiles()).sum()
    }

    fn footprint(&self, band: usize, window: &Window) -> Result<Option<Array2<bool>>> {
        let mut covered = Array2::from_elem(window.shape(), false);
        for tile in &self.bands[band].1 {
            let part = window.intersection(&tile.window);
            if part.cells() == 0 {
                continue;
            }
            let top = part.rows.start - window.rows.start;
            let left = part.cols.start - window.cols.start;
            let mut under = covered.slice_mut(s![top..top + part.rows.len(), left..left + part.cols.len()]);
            let place = self.place.part([part.cols.start as f64, part.rows.start as f64], part.shape())?;
            if tile.raster.tiles() == 1 && tile.raster.georeference().offset_of(&place).is_some() {
                under.fill(true);
            } else {
                // A tile on another grid, or one that is a mosaic itself, may not fill its window.
                let ones = tile.raster.clone().map(|_| 1.0);
                let reached = Alignment::new(&ones, &place).read(Resampling::Nearest)?;
                under.zip_mut_with(&reached, |under, one| *under |= !one.is_nan());
            }
        }
        Ok(covered.iter().any(|&is_covered| !is_covered).then_some(covered))
    }

    fn scan(&self, band: usize, nodata: Option<f64>, window: &Window, take: Take<'_>) -> Result<()> {
        let (declared, tiles) = &self.bands[band];
        for block in window.blocks(self.block_shape()) {
            let mut values = Array2::from_elem(block.shape(), f64::NAN);
            for tile in tiles {
                let part = block.intersection(&tile.window);
                if part.cells() == 0 {
                    continue;
                }
                // A marker that the user replaces is replaced in the tiles too, but still hides no other tile.
                let own = tile.raster.nodata();
                let raster = tile.raster.clone().with_nodata(if own == *declared { nodata } else { own });
                let place =
                    self.place.part([part.cols.start as f64, part.rows.start as f64], part.shape())?;
                let read = Alignment::new(&raster, &place).read_f64(tile.method)?;
                let (top, left) = (part.rows.start - block.rows.start, part.cols.start - block.cols.start);
                let mut under = values.slice_mut(s![top..top + read.nrows(), left..left + read.ncols()]);
                under.zip_mut_with(&read, |under, &over| {
                    let is_clear = over.is_nan() || (Some(over) == own && !under.is_nan());
                    *under = if is_clear { *under } else { over };
                });
            }
            for (row, mut line) in block.rows.clone().zip(values.rows_mut()) {
                take(row, block.cols.start, line.as_slice_mut().expect("rows are contiguous"))?;
            }
        }
        Ok(())
    }
}
