//! What an `.img` file says of its layers: their size, blocks, place and classes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::blocks::PixelType;
use super::projection;
use super::tree::{Fields, Node, named, text};
use crate::affine::Affine;
use crate::byte_file::ByteFile;
use crate::decoder::{ByteReader, Decoder, Take, put_bytes};
use crate::error::{Error, Result};
use crate::metadata::{Band, Metadata, check_size};
use crate::sidecar;
use crate::window::Window;

const MAX_BLOCK_CELLS: usize = 1 << 24;
/// A longer table is a histogram, not a legend.
const MAX_TABLE_ROWS: usize = 1 << 16;
/// The bytes before the flags that say which blocks a spill file holds.
const SPILL_FLAGS_HEADER: u64 = 20;

// The types of a table's columns.
const INTEGER: u16 = 0;
const REAL: u16 = 1;
const STRING: u16 = 3;

pub(crate) struct Erdas {
    layers: Vec<Layer>,
}

struct Layer {
    /// The `.img` itself, or the `.ige` that a large one spills into.
    file: Arc<ByteFile>,
    shape: (usize, usize),
    block_shape: (usize, usize),
    pixel_type: PixelType,
    /// Row by row; `None` for one that the file leaves out.
    blocks: Vec<Option<Block>>,
    nodata: Option<f64>,
}

struct Block {
    offset: u64,
    length: u32,
    is_compressed: bool,
}

impl Erdas {
    pub(crate) fn recognises(start: &[u8]) -> bool {
        start.starts_with(b"EHFA_HEADER_TAG")
    }

    pub(crate) fn open(path: &Path, files: &mut Vec<PathBuf>) -> Result<(Self, Metadata)> {
        let file = Arc::new(ByteFile::open(path)?);
        let mut nodes = Node::root(&file)?.children(&file)?;
        nodes.retain(|node| node.kind == "Eimg_Layer");
        check_size(path, (1, 1), nodes.len())?;
        let first = nodes.first().ok_or_else(|| Error::damaged(path, "it has no layer"))?.children(&file)?;
        let mut layers: Vec<Layer> = Vec::new();
        let mut bands = Vec::new();
        for node in &nodes {
            let children = node.children(&file)?;
            let layer = Layer::new(&file, node, &children, files)?;
            if layers.first().is_some_and(|first| first.shape != layer.shape) {
                return Err(Error::damaged(path, "its layers differ in size"));
            }
            let mut band = Band::with_nodata(layer.nodata);
            let is_default = ["Layer_", "Band_"].iter().any(|prefix| {
                node.name.strip_prefix(prefix).is_some_and(|number| number == (bands.len() + 1).to_string())
            });
            band.name = Some(node.name.clone()).filter(|_| !is_default);
            if let Some(table) = named(&children, "Descriptor_Table") {
                describe_classes(&file, table, &mut band)?;
            }
            layers.push(layer);
            bands.push(band);
        }
        let metadata = Metadata {
            shape: layers[0].shape,
            sample_type: layers[0].pixel_type.sample_type(),
            transform: transform(&file, &first)?,
            crs: projection::read(&file, &first)?,
            is_rgb: matches!(bands.len(), 3 | 4) && layers[0].pixel_type == PixelType::Unsigned(8),
            bands,
        };
        Ok((Self { layers }, metadata))
    }
}

impl Layer {
    fn new(file: &Arc<ByteFile>, node: &Node, children: &[Node], files: &mut Vec<PathBuf>) -> Result<Self> {
        let path = file.path();
        let (cols, rows, _, pixel_code, block_cols, block_rows) =
            node.read(file, |f| Some((f.u32()?, f.u32()?, f.u16()?, f.u16()?, f.u32()?, f.u32()?)))?;
        let shape = (rows as usize, cols as usize);
        let block_shape = (block_rows as usize, block_cols as usize);
        check_size(path, shape, 1)?;
        if !(1..=MAX_BLOCK_CELLS).contains(&block_shape.0.saturating_mul(block_shape.1)) {
            return Err(Error::damaged(path, format!("it has blocks of {block_rows} by {block_cols} cells")));
        }
        let pixel_type = PixelType::from_code(pixel_code)
            .ok_or_else(|| Error::unsupported(path, "holds complex numbers; export one part as GeoTIFF"))?;
        let nodata =
            named(children, "Eimg_NonInitializedValue").map(|node| node.read(file, nodata)).transpose()?;
        let mut layer =
            Self { file: Arc::clone(file), shape, block_shape, pixel_type, blocks: Vec::new(), nodata };
        if let Some(node) = named(children, "RasterDMS") {
            layer.blocks = node.read(file, list_blocks)?;
        } else if let Some(node) = named(children, "ExternalRasterDMS") {
            layer.spill(node, files)?;
        }
        let (down, across) = layer.block_counts();
        if layer.blocks.len() != down * across {
            let cause = format!(
                "{rows} rows by {cols} columns need {} blocks, not {}",
                down * across,
                layer.blocks.len()
            );
            return Err(Error::damaged(path, cause));
        }
        layer
            .blocks
            .iter()
            .flatten()
            .try_for_each(|block| layer.file.check(block.offset, block.length.into()))?;
        Ok(layer)
    }

    fn block_counts(&self) -> (usize, usize) {
        (self.shape.0.div_ceil(self.block_shape.0), self.shape.1.div_ceil(self.block_shape.1))
    }

    /// Finds the blocks in the `.ige` file, where those of all layers alternate.
    fn spill(&mut self, node: &Node, files: &mut Vec<PathBuf>) -> Result<()> {
        let (name, flags_at, data_at, layers, index) =
            node.read(&self.file, |f| Some((f.text()?, f.u64()?, f.u64()?, f.u32()?, f.u32()?)))?;
        let path = self.file.path();
        let as_named = path.with_file_name(name.rsplit(['/', '\\']).next().unwrap_or(&name));
        let missing =
            || Error::content(path, format!("keeps its cells in {name}, which is missing; copy that too"));
        let spill =
            sidecar::beside(path, "ige").or(as_named.is_file().then_some(as_named)).ok_or_else(missing)?;
        self.file = Arc::new(ByteFile::open(&spill)?);
        files.extend((!files.contains(&spill)).then_some(spill));

        let (down, across) = self.block_counts();
        let length = self.pixel_type.bytes(self.block_shape.0 * self.block_shape.1) as u64;
        let stride = length * u64::from(layers.max(1));
        self.file.check(data_at, stride.saturating_mul((down * across) as u64))?;
        let flags = self.file.read(flags_at.saturating_add(SPILL_FLAGS_HEADER), down * across.div_ceil(8))?;
        let block = |number: usize| {
            let (row, col) = (number / across, number % across);
            let offset = (data_at + stride * number as u64).saturating_add(length * u64::from(index));
            let is_held = flags[row * across.div_ceil(8) + col / 8] >> (col % 8) & 1 == 1;
            is_held.then_some(Block { offset, length: length as u32, is_compressed: false })
        };
        self.blocks = (0..down * across).map(block).collect();
        Ok(())
    }

    fn decode(&self, number: usize, values: &mut [f64]) -> Result<()> {
        let Some(block) = &self.blocks[number] else {
            values.fill(self.nodata.unwrap_or(0.0));
            return Ok(());
        };
        let bytes = self.file.read(block.offset, block.length as usize)?;
        let decode = if block.is_compressed { PixelType::expand } else { PixelType::unpack };
        decode(self.pixel_type, &bytes, values).ok_or_else(|| self.malformed(number))
    }

    /// As [`Layer::decode`], for a layer of bytes that leaves no block out.
    fn decode_bytes(&self, number: usize, values: &mut [u8]) -> Result<()> {
        let block = self.blocks[number].as_ref().expect("no block is left out");
        let bytes = self.file.read(block.offset, block.length as usize)?;
        let filled = match block.is_compressed {
            true => PixelType::expand_as(&bytes, values, |bits| Some(bits as u8)),
            false => bytes.get(..values.len()).map(|bytes| values.copy_from_slice(bytes)),
        };
        filled.ok_or_else(|| self.malformed(number))
    }

    fn malformed(&self, number: usize) -> Error {
        Error::damaged(self.file.path(), format!("block {number} is malformed"))
    }

    /// Hands `take` the row, first column and values of each stretch of `window` that lies in one block.
    fn scan<T: Copy + Default>(
        &self,
        window: &Window,
        decode: fn(&Self, usize, &mut [T]) -> Result<()>,
        mut take: impl FnMut(usize, usize, &mut [T]) -> Result<()>,
    ) -> Result<()> {
        let (height, width) = self.block_shape;
        let mut values = vec![T::default(); height * width];
        for part in window.blocks(self.block_shape) {
            decode(
                self,
                part.rows.start / height * self.block_counts().1 + part.cols.start / width,
                &mut values,
            )?;
            for row in part.rows {
                let first = row % height * width + part.cols.start % width;
                take(row, part.cols.start, &mut values[first..first + part.cols.len()])?;
            }
        }
        Ok(())
    }
}

impl Decoder for Erdas {
    fn block_shape(&self) -> (usize, usize) {
        self.layers[0].block_shape
    }

    fn byte_reader(&self, band: usize) -> Option<ByteReader<'_>> {
        let layer = &self.layers[band];
        let holds_bytes = matches!(layer.pixel_type, PixelType::Unsigned(8) | PixelType::Signed(8));
        (holds_bytes && layer.blocks.iter().all(Option::is_some)).then(|| {
            ByteReader::new(layer.pixel_type == PixelType::Signed(8), |window, mut cells| {
                layer.scan(window, Layer::decode_bytes, |row, col, bytes| {
                    put_bytes(&mut cells, window, (row, col), bytes);
                    Ok(())
                })
            })
        })
    }

    fn scan(&self, band: usize, _: Option<f64>, window: &Window, take: Take<'_>) -> Result<()> {
        self.layers[band].scan(window, Layer::decode, take)
    }
}

/// Reads an `Edms_State`.
fn list_blocks(fields: &mut Fields<'_>) -> Option<Vec<Option<Block>>> {
    let count = fields.u32()?;
    let _cells = fields.u32()?;
    let _next = fields.u32()?;
    let _compression = fields.u16()?;
    let _listed = fields.count()?;
    let mut block = || {
        let _file = fields.u16()?;
        let offset = fields.u32()?;
        let length = fields.u32()?;
        let (is_held, is_compressed) = (fields.u16()? != 0, fields.u16()? != 0);
        Some(is_held.then_some(Block { offset: offset.into(), length, is_compressed }))
    };
    (0..count).map(|_| block()).collect()
}

/// Reads a matrix of one value.
fn nodata(fields: &mut Fields<'_>) -> Option<f64> {
    let _count = fields.count()?;
    let _rows = fields.u32()?;
    let _cols = fields.u32()?;
    let (pixel_code, _object) = (fields.u16()?, fields.u16()?);
    let mut value = [0.0];
    PixelType::from_code(pixel_code)?.unpack(fields.0, &mut value).map(|()| value[0])
}

fn transform(file: &ByteFile, nodes: &[Node]) -> Result<Option<Affine>> {
    if let Some(node) = nodes.iter().find(|node| node.kind == "Eprj_MapInfo") {
        let (_name, first, last, [width, height]) =
            node.read(file, |f| Some((f.text()?, f.pair()?, f.pair()?, f.pair()?)))?;
        let height = if first[1] >= last[1] { -height.abs() } else { height.abs() };
        return Ok(Some(Affine([first[0], width, 0.0, first[1], 0.0, height]).starting_at([-0.5; 2])));
    }
    if named(nodes, "MapToPixelXForm").is_some() {
        let problem = "is placed by a rotation or a polynomial; convert it: gdalwarp FILE converted.tif";
        return Err(Error::unsupported(file.path(), problem));
    }
    Ok(None)
}

/// Reads a table that has a row for each value.
fn describe_classes(file: &ByteFile, table: &Node, band: &mut Band) -> Result<()> {
    let nodes = table.children(file)?;
    let mut first_value = 0.0;
    for node in nodes.iter().filter(|node| node.kind.starts_with("Edsc_BinFunction")) {
        if node.kind != "Edsc_BinFunction" {
            return Ok(());
        }
        let (bins, _kind, least, most) =
            node.read(file, |f| Some((f.u32()?, f.u16()?, f.f64()?, f.f64()?)))?;
        if most - least + 1.0 != f64::from(bins) {
            return Ok(());
        }
        first_value = least;
    }
    let mut fields = vec!["value".to_owned()];
    let mut rows: Vec<Vec<String>> = Vec::new();
    for node in nodes.iter().filter(|node| node.kind == "Edsc_Column" && node.name != "Histogram") {
        let (count, offset, kind, chars) =
            node.read(file, |f| Some((f.u32()?, f.u32()?, f.u16()?, f.u32()?)))?;
        let width = match kind {
            INTEGER => 4,
            REAL => 8,
            STRING if chars > 0 => chars as usize,
            _ => continue,
        };
        let cell = |bytes: &[u8]| match kind {
            INTEGER => Fields(bytes).u32().map(|number| number.to_string()),
            REAL => Fields(bytes).f64().map(|number| number.to_string()),
            _ => Some(text(bytes)),
        };
        let bytes = file.read(offset.into(), (count as usize).min(MAX_TABLE_ROWS).saturating_mul(width))?;
        for (index, bytes) in bytes.chunks_exact(width).enumerate() {
            if index == rows.len() {
                rows.push(vec![(first_value + index as f64).to_string()]);
            }
            rows[index].resize(fields.len(), String::new());
            rows[index].extend(cell(bytes));
        }
        fields.push(node.name.clone());
    }
    band.describe_classes(&fields, &rows);
    Ok(())
}
