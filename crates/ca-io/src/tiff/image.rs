//! Decoding the strips and tiles of one TIFF image.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::ArrayViewMut2;
use tiff_core::{Compression, RasterLayout};
use tiff_reader::{Ifd, TiffFile, filters};

use super::{FLOAT, SIGNED};
use crate::byte_file::widen;
use crate::decoder::{ByteReader, Take, put_bytes};
use crate::error::{Error, Result};
use crate::metadata::{SampleType, check_size};
use crate::window::Window;

/// The most bytes that one strip or tile may decode to.
const MAX_BLOCK_BYTES: usize = 1 << 30;
/// More than Deflate, LZW or PackBits can shrink data by.
const MAX_RATIO: u64 = 4096;

#[derive(Clone)]
pub(super) struct Image {
    path: PathBuf,
    file: Arc<TiffFile>,
    index: usize,
    layout: RasterLayout,
    compression: Compression,
    block_rows: usize,
    block_cols: usize,
    /// The offset and length of each block in the file.
    blocks: Vec<(u64, u64)>,
}

/// Decoded samples in native byte order. A band's sample of cell `n` is number `first + n * step`.
struct Block {
    bytes: Vec<u8>,
    cols: usize,
    first: usize,
    step: usize,
}

impl Image {
    pub(super) fn new(path: &Path, file: &Arc<TiffFile>, index: usize) -> Result<Self> {
        let ifd = file.ifd(index).map_err(|cause| Error::damaged(path, cause))?;
        let layout = ifd.raster_layout().map_err(|cause| Error::damaged(path, cause))?;
        check_size(path, (layout.height, layout.width), layout.samples_per_pixel)?;
        let compression = supported_compression(path, ifd, &layout)?;
        let (rows, cols, offsets, lengths) = match ifd.tile_height().zip(ifd.tile_width()) {
            Some((rows, cols)) => (rows, cols, ifd.tile_offsets(), ifd.tile_byte_counts()),
            None => (
                ifd.rows_per_strip().min(ifd.height()),
                ifd.width(),
                ifd.strip_offsets(),
                ifd.strip_byte_counts(),
            ),
        };
        let image = Self {
            path: path.to_owned(),
            file: Arc::clone(file),
            index,
            layout,
            compression,
            block_rows: rows as usize,
            block_cols: cols as usize,
            blocks: offsets.unwrap_or_default().into_iter().zip(lengths.unwrap_or_default()).collect(),
        };
        image.check_blocks()?;
        Ok(image)
    }

    /// Refuses a header that promises more than the file holds, before anything is allocated for it.
    fn check_blocks(&self) -> Result<()> {
        let damaged = |cause: String| Err(Error::damaged(&self.path, cause));
        let (rows, cols) = self.shape();
        if self.block_rows == 0 || self.block_cols == 0 {
            return damaged("its blocks have no size".to_owned());
        }
        let (down, across) = (rows.div_ceil(self.block_rows), cols.div_ceil(self.block_cols));
        let needed = down * across * (self.bands() / self.interleaved());
        if self.blocks.len() < needed {
            return damaged(format!(
                "{rows} rows by {cols} columns need {needed} blocks, not {}",
                self.blocks.len()
            ));
        }
        let file_length = self.file.source().len();
        for (index, &(offset, length)) in self.blocks[..needed].iter().enumerate() {
            let decoded = self.stored_rows(index / across % down).saturating_mul(self.row_bytes()) as u64;
            let (least, stored) = match self.compression {
                Compression::None => (decoded, decoded),
                Compression::Zstd | Compression::Lerc => (0, length),
                _ => (decoded / MAX_RATIO, length),
            };
            if !is_sparse((offset, length)) && (length < least || offset.saturating_add(stored) > file_length)
            {
                return damaged(format!("its {file_length} bytes cannot hold {rows} rows by {cols} columns"));
            }
        }
        if self.block_shape().0.saturating_mul(self.row_bytes()) > MAX_BLOCK_BYTES {
            return Err(Error::unsupported(
                &self.path,
                "has strips or tiles of over 1 GiB; save it in tiles",
            ));
        }
        Ok(())
    }

    pub(super) fn ifd(&self) -> &Ifd {
        &self.file.ifds()[self.index]
    }

    pub(super) fn shape(&self) -> (usize, usize) {
        (self.layout.height, self.layout.width)
    }

    pub(super) fn bands(&self) -> usize {
        self.layout.samples_per_pixel
    }

    pub(super) fn sample_type(&self) -> SampleType {
        match (self.layout.sample_format, self.layout.bytes_per_sample) {
            (FLOAT, 4) => SampleType::Float32,
            (FLOAT, _) => SampleType::Float64,
            _ => SampleType::Integer,
        }
    }

    /// Uncompressed rows can be read one by one, however tall their strip.
    pub(super) fn block_shape(&self) -> (usize, usize) {
        let by_row = self.compression == Compression::None && !self.ifd().is_tiled();
        (if by_row { 1 } else { self.block_rows }, self.block_cols)
    }

    /// How many bands share a block.
    fn interleaved(&self) -> usize {
        if self.layout.planar_configuration == 1 { self.bands() } else { 1 }
    }

    fn row_bytes(&self) -> usize {
        (self.block_cols * self.interleaved() * usize::from(self.layout.bits_per_sample)).div_ceil(8)
    }

    /// Tiles are padded to full size, but the last strip is not.
    fn stored_rows(&self, down: usize) -> usize {
        let left = self.layout.height - down * self.block_rows;
        if self.ifd().is_tiled() { self.block_rows } else { self.block_rows.min(left) }
    }

    pub(super) fn scan(&self, band: usize, window: &Window, sparse: f64, take: Take<'_>) -> Result<()> {
        let mut values = Vec::new();
        self.for_each_stretch(band, window, |row, cols, stored| {
            values.resize(cols.len(), 0.0);
            match stored {
                Some((block, cell)) => self.widen(block, cell, &mut values),
                None => values.fill(sparse),
            }
            take(row, cols.start, &mut values)
        })
    }

    /// One for `band`, if each band has blocks of its own, of a byte for each cell, and the file leaves none out.
    pub(super) fn byte_reader(&self, band: usize) -> Option<ByteReader<'_>> {
        let holds_bytes = (self.layout.bytes_per_sample, self.interleaved()) == (1, 1);
        (holds_bytes && !self.blocks.iter().copied().any(is_sparse)).then(|| {
            ByteReader::new(self.layout.sample_format == SIGNED, move |window, cells| {
                self.copy_bytes(band, window, cells)
            })
        })
    }

    fn copy_bytes(&self, band: usize, window: &Window, mut cells: ArrayViewMut2<'_, u8>) -> Result<()> {
        self.for_each_stretch(band, window, |row, cols, stored| {
            let (block, cell) = stored.expect("no block is left out");
            put_bytes(&mut cells, window, (row, cols.start), &block.bytes[cell..][..cols.len()]);
            Ok(())
        })
    }

    /// Hands `visit` the row and columns of each stretch of `window` that lies in one block and, unless the file leaves
    /// that block out, the block and the number of the stretch's first cell in it.
    fn for_each_stretch(
        &self,
        band: usize,
        window: &Window,
        mut visit: impl FnMut(usize, Range<usize>, Option<(&Block, usize)>) -> Result<()>,
    ) -> Result<()> {
        let (height, width) = self.block_shape();
        for top in (window.rows.start / height * height..window.rows.end).step_by(height) {
            for left in (window.cols.start / width * width..window.cols.end).step_by(width) {
                let block =
                    self.decode(band, top, left).map_err(|cause| Error::damaged(&self.path, cause))?;
                let cols = left.max(window.cols.start)..(left + width).min(window.cols.end);
                for row in top.max(window.rows.start)..(top + height).min(window.rows.end) {
                    let stored =
                        block.as_ref().map(|block| (block, (row - top) * block.cols + cols.start - left));
                    visit(row, cols.clone(), stored)?;
                }
            }
        }
        Ok(())
    }

    /// The block whose first cell is at `top` and `left`, unless the file leaves it out.
    fn decode(
        &self,
        band: usize,
        top: usize,
        left: usize,
    ) -> Result<Option<Block>, Box<dyn std::error::Error>> {
        let (rows, cols) = self.shape();
        let step = self.interleaved();
        let down = top / self.block_rows;
        let row_of_blocks = band / step * rows.div_ceil(self.block_rows) + down;
        let index = row_of_blocks * cols.div_ceil(self.block_cols) + left / self.block_cols;
        let (offset, length) = self.blocks[index];
        if is_sparse((offset, length)) {
            return Ok(None);
        }
        let height = self.block_shape().0.min(self.stored_rows(down));
        let source = self.file.source();
        let size = height * self.row_bytes();
        let mut bytes = match self.compression {
            Compression::Lerc => {
                let rows = height.min(rows - top);
                let cols = self.block_cols.min(cols - left);
                let bytes =
                    self.file.read_band_window_bytes_from_ifd(self.ifd(), band, top, left, rows, cols)?;
                return Ok(Some(Block { bytes, cols, first: 0, step: 1 }));
            }
            Compression::None => {
                source.read_exact_at(offset + (top % self.block_rows * self.row_bytes()) as u64, size)?
            }
            Compression::Lzw => expand_lzw(&source.read_exact_at(offset, length as usize)?, size)?,
            other => {
                let packed = source.read_exact_at(offset, length as usize)?;
                let padded = self.ifd().rows_per_strip() as usize;
                let limit = padded.saturating_mul(self.row_bytes()).min(MAX_BLOCK_BYTES).max(size);
                filters::decompress(other.to_code(), &packed, index, None, limit)?
            }
        };
        if bytes.len() < size {
            return Err(format!("block {index} holds {} of its {size} bytes", bytes.len()).into());
        }
        let RasterLayout { bits_per_sample: bits, predictor, .. } = self.layout;
        // As in libtiff, these ignore a predictor, which editors leave behind when they decompress a file.
        let predictor =
            if matches!(self.compression, Compression::None | Compression::PackBits) { 1 } else { predictor };
        if self.layout.is_bit_packed() {
            bytes = unpack(&bytes[..size], self.row_bytes(), self.block_cols * step, bits.into());
        } else {
            for row in bytes[..size].chunks_exact_mut(self.row_bytes()) {
                filters::fix_endianness_and_predict(
                    row,
                    bits,
                    step as u16,
                    self.file.byte_order(),
                    predictor,
                )?;
            }
        }
        Ok(Some(Block { bytes, cols: self.block_cols, first: band % step, step }))
    }

    /// Fills `values` from the block's cells, starting at `cell`.
    fn widen(&self, block: &Block, cell: usize, values: &mut [f64]) {
        let size = self.layout.bytes_per_sample;
        let bytes = &block.bytes[(block.first + cell * block.step) * size..];
        macro_rules! widen {
            ($sample:ty) => {
                widen(bytes, block.step, values, |sample| <$sample>::from_ne_bytes(sample) as f64)
            };
        }
        match (self.layout.sample_format, size) {
            (FLOAT, 4) => widen!(f32),
            (FLOAT, _) => widen!(f64),
            (SIGNED, 1) => widen!(i8),
            (SIGNED, 2) => widen!(i16),
            (SIGNED, 4) => widen!(i32),
            (SIGNED, _) => widen!(i64),
            (_, 1) => widen!(u8),
            (_, 2) => widen!(u16),
            (_, 4) => widen!(u32),
            _ => widen!(u64),
        }
    }
}

fn is_sparse((offset, length): (u64, u64)) -> bool {
    offset == 0 || length == 0
}

fn supported_compression(path: &Path, ifd: &Ifd, layout: &RasterLayout) -> Result<Compression> {
    use Compression::{Deflate, DeflateOld, Jpeg, Lerc, Lzw, OldJpeg, PackBits, Zstd};
    let what = match Compression::from_code(ifd.compression()) {
        Some(Jpeg | OldJpeg) => "lossy JPEG compression, which alters values".to_owned(),
        _ if layout.sample_format == FLOAT && layout.bits_per_sample < 32 => {
            "half-precision numbers".to_owned()
        }
        _ if ifd.fill_order() != 1 => "reversed bit order".to_owned(),
        Some(known @ (Compression::None | Deflate | DeflateOld | Lerc | Lzw | PackBits | Zstd)) => {
            return Ok(known);
        }
        _ => format!("TIFF compression {}", ifd.compression()),
    };
    Err(Error::unsupported(path, format!("uses {what}; export it again with Deflate or LZW compression")))
}

/// Stops when the block is full, as GDAL does: published maps have blocks with no end code.
fn expand_lzw(mut packed: &[u8], size: usize) -> Result<Vec<u8>, weezl::LzwError> {
    let settings = weezl::decode::Configuration::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    let mut decoder = settings.with_yield_on_full_buffer(true).build();
    let mut bytes = vec![0; size];
    let mut filled = 0;
    while filled < size {
        let step = decoder.decode_bytes(packed, &mut bytes[filled..]);
        (packed, filled) = (&packed[step.consumed_in..], filled + step.consumed_out);
        if filled < size
            && (matches!(step.status?, weezl::LzwStatus::Done) || step.consumed_in + step.consumed_out == 0)
        {
            break;
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}

/// Spreads samples of 1 to 15 bits, highest bit first, over one or two bytes each.
fn unpack(packed: &[u8], row_bytes: usize, samples: usize, bits: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(packed.len() / row_bytes * samples * bits.div_ceil(8));
    for row in packed.chunks_exact(row_bytes) {
        let mut source = row.iter();
        let mut pending = 0_u32;
        let mut held = 0;
        let values = (0..samples).map(|_| {
            while held < bits {
                pending = pending << 8 | u32::from(*source.next().unwrap_or(&0));
                held += 8;
            }
            held -= bits;
            (pending >> held) as u16 & ((1 << bits) - 1)
        });
        if bits < 8 {
            bytes.extend(values.map(|value| value as u8));
        } else {
            bytes.extend(values.flat_map(u16::to_ne_bytes));
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_rows_restart_at_a_byte() {
        assert_eq!(unpack(&[0b01_10_11_00, 0b11_00_01_00], 1, 3, 2), [1, 2, 3, 3, 0, 1]);
        assert_eq!(unpack(&[0xAB, 0xC1, 0x23], 3, 2, 12), [0xABC_u16, 0x123].map(u16::to_ne_bytes).concat());
    }
}
