//! Guessing what the codes in the maps stand for: from a product's legend, the files' own names, or their growth.

use std::collections::{BTreeMap, BTreeSet};

use ca_core::{Class, Role, Year};
use ca_io::{CodeMap, Product, Raster};

use super::maps::Maps;
use super::names::{has_word, says};
use super::quoted;
use super::values::MARKERS;
use crate::study::classes::{ROLES, means_nodata};
use crate::study::error::{Result, StudyError, Within};
use crate::study::maps::Form;

/// A marker is nodata if this share of its cells stays the same from the first map to the last.
const STILL: f64 = 0.98;
/// Words in the name of an urban class,
const URBAN: [&str; 17] = [
    "urban",
    "built",
    "developed",
    "artificial",
    "impervious",
    "settlement",
    "residential",
    "industrial",
    "commercial",
    "construction",
    "town",
    "city",
    "建设",
    "城",
    "不透水",
    "人造",
    "居民",
];
/// and of water.
const WATER: [&str; 9] = ["water", "river", "lake", "ocean", "agua", "água", "水体", "水域", "河"];

/// Each code's cells in the first map, in the last, and in both.
type Cells = BTreeMap<i64, [u64; 3]>;

pub(super) struct Classes {
    classes: Vec<Class>,
    cells: Cells,
    years: [Year; 2],
    nodata: Vec<i64>,
    /// Where the roles come from.
    comment: String,
    pub(super) product: Option<Product>,
    /// The urban code that grows most.
    pub(super) urban: i64,
}

pub(super) fn guess(maps: &Maps) -> Result<Classes> {
    let (mut cells, rasters, years) = count(maps)?;
    // The values of an amount or a year have names and colours of their own, which are not the classes'.
    let is_derived = matches!(maps.form, Form::FirstBuilt(_) | Form::Threshold(_));
    let rasters = if is_derived { &[][..] } else { &rasters };
    let name_of = |code| rasters.iter().find_map(|raster| raster.class_name(code));
    let colour_of = |code| rasters.iter().find_map(|raster| raster.class_colour(code));

    let is_nodata = |code: &i64| {
        let [first, last, both] = cells[code];
        let is_marker =
            MARKERS.contains(code) && (both as f64 >= STILL * first.max(last) as f64 || *code != 255);
        cells.len() > 2 && (is_marker || name_of(*code).is_some_and(means_nodata))
    };
    let mut nodata: Vec<_> = cells.keys().copied().filter(is_nodata).collect();
    cells.retain(|code, _| !nodata.contains(code));
    let product = Product::ALL
        .into_iter()
        .find(|&product| !is_derived && is_product(product, &maps.name, &cells, colour_of));
    nodata.extend(
        cells
            .extract_if(.., |code, _| product.is_some_and(|p| p.nodata().contains(code)))
            .map(|(code, _)| code),
    );

    let published = product.map_or(Vec::new(), |product| product.legend().into());
    let has_palette = BTreeSet::from_iter(cells.keys().filter_map(|&code| colour_of(code))).len() > 1;
    let describe = |&code: &i64| {
        let name = name_of(code).map_or(format!("class {code}"), str::to_owned);
        let mut class = match (published.iter().find(|class| class.code == code), code) {
            (Some(class), _) => class.clone(),
            (None, 0) if maps.form != Form::Classes => Class::new(code, "non-urban", Role::Open),
            (None, 1) if is_derived => Class::new(code, "urban", Role::Urban),
            (None, 2) if is_derived => Class::new(code, "water", Role::Water),
            (None, _) => Class::new(code, &name, role_by_name(&name)),
        };
        class.colour = colour_of(code).filter(|_| has_palette).or(class.colour);
        class
    };
    let mut classes: Vec<_> = cells.keys().map(describe).collect();
    let named = classes.iter().filter(|class| class.role == Role::Urban).map(|class| class.code);
    let (urban, comment) = match (fastest(&cells, named), product) {
        (Some(code), Some(product)) => {
            (code, format!("# These are the classes of the legend \"{}\".\n", product.name()))
        }
        (Some(code), None) if is_derived => (code, String::new()),
        (Some(code), None) => {
            (code, "# The names are the maps' own, and the roles a guess from them.\n".to_owned())
        }
        (None, _) => {
            let (code, reason) = match years[0] == years[1] {
                true => (
                    cells.keys().copied().min_by_key(|code| cells[code][0]),
                    "is the rarest, and one map shows no growth",
                ),
                false => (fastest(&cells, cells.keys().copied()), "grows most while keeping its cells"),
            };
            let code = code.ok_or_else(nothing)?;
            let class = classes.iter_mut().find(|class| class.code == code).expect("each code has a class");
            class.role = Role::Urban;
            name_of(code).unwrap_or("urban").clone_into(&mut class.name);
            let comment = format!(
                "# The urban class is a guess: code {code} {reason}. Name the others, and give\n\
                 # water {{ name = \"water\", role = \"water\" }} so that it is never built on.\n"
            );
            (code, comment)
        }
    };
    Ok(Classes { classes, cells, years, nodata, comment, product, urban })
}

fn nothing() -> StudyError {
    StudyError::invalid("[maps]", "a map has no valid cell; check its nodata")
}

/// The cells of every code in any map, and the rasters of the first and last years.
fn count(maps: &Maps) -> Result<(Cells, Vec<Raster>, [Year; 2])> {
    let mut cells = Cells::new();
    let mut rasters = Vec::new();
    let mut ends: Vec<(Year, CodeMap)> = Vec::new();
    for &year in maps.by_year.keys() {
        let section = format!("the map of {year}");
        let raster = maps.open(year).within(&section)?;
        let alignment = raster.onto(&maps.grid).within(&section)?;
        let map = alignment.read_codes(alignment.method_for_classes()).within(&section)?;
        cells.extend(map.counts().iter().map(|&(code, _)| (code, [0; 3])));
        ends.truncate(1);
        ends.push((year, map));
        rasters.truncate(1);
        rasters.push(raster);
    }
    let ((from, first), (to, last)) = ends.first().zip(ends.last()).ok_or_else(nothing)?;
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
    Ok((cells, rasters, [*from, *to]))
}

/// The one of `codes` that grows most while keeping its cells. Cropland may grow as much, but it also shifts about.
fn fastest(cells: &Cells, codes: impl Iterator<Item = i64>) -> Option<i64> {
    let score = |code: &i64| {
        let [first, last, both] = cells[code].map(|count| count as f64);
        (last - first) * (both / first.max(1.0)).powi(2)
    };
    codes.max_by(|a, b| score(a).total_cmp(&score(b)))
}

/// Whether the maps have only the product's codes, urban and other, and their name, palette or growth agrees.
fn is_product(
    product: Product,
    name: &str,
    cells: &Cells,
    colour_of: impl Fn(i64) -> Option<[u8; 3]>,
) -> bool {
    let legend = product.legend();
    let codes = || cells.keys().copied().filter(|code| !product.nodata().contains(code));
    let class = |code| Some(&legend.classes()[usize::from(legend.index_of(code)?)]);
    let Some(classes) = codes().map(class).collect::<Option<Vec<_>>>() else { return false };
    let urban = || classes.iter().filter(|class| class.role == Role::Urban).map(|class| class.code);
    if urban().count() == 0 || urban().count() == classes.len() {
        return false;
    }
    let has_any = |wanted: std::ops::RangeInclusive<i64>| codes().any(|code| wanted.contains(&code));
    // The second says whether so few other legends have these codes that no name is needed.
    let (is_named, is_distinctive) = match product {
        Product::WorldCover => (name.contains("worldcover") || has_word(name, "esa"), true),
        Product::DynamicWorld => (name.contains("dynamic") || has_word(name, "dw"), false),
        Product::Esri => (
            says(name, &["esri", "io-lulc", "io_lulc", "0101-20"]),
            has_any(11..=11) && !has_any(3..=3) && !has_any(6..=6),
        ),
        Product::Nlcd => (name.contains("nlcd"), has_any(81..=95)),
        // Regrouped CORINE maps keep its name, and number their classes from 1 as its rasters do.
        Product::Corine => (
            (name.contains("corine") || has_word(name, "clc")) && has_any(23..=523),
            has_any(111..=112) && has_any(211..=523),
        ),
        Product::MapBiomas => {
            (says(name, &["mapbiomas", "_coverage_"]), has_any(15..=15) || has_any(33..=33))
        }
        Product::Clcd => (name.contains("clcd"), false),
        Product::Ghsl => (name.contains("smod"), false),
        _ => (false, false),
    };
    let is_near = |class: &&&Class| {
        let colours = colour_of(class.code).zip(class.colour);
        colours
            .is_some_and(|(ours, theirs)| (0..3).all(|channel| ours[channel].abs_diff(theirs[channel]) <= 8))
    };
    let has_palette = classes.len() > 2 && 5 * classes.iter().filter(is_near).count() >= 4 * classes.len();
    let grows = fastest(cells, codes()).is_some_and(|code| urban().any(|urban| urban == code));
    is_named || has_palette || (is_distinctive && classes.len() > 3 && grows)
}

fn role_by_name(name: &str) -> Role {
    let name = name.to_lowercase();
    let is_negated = name.starts_with("non") || name.starts_with("un") || name.contains('非');
    match name {
        _ if is_negated || ["no", "not", "non"].iter().any(|word| has_word(&name, word)) => Role::Open,
        _ if says(&name, &URBAN) => Role::Urban,
        _ if says(&name, &WATER) || has_word(&name, "sea") => Role::Water,
        _ => Role::Open,
    }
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
        let entry = |class: &Class| {
            let is_shared =
                self.classes.iter().any(|other| other.name == class.name && other.code != class.code);
            let name = quoted(&if is_shared {
                format!("{} {}", class.name, class.code)
            } else {
                class.name.clone()
            });
            let role = ROLES.iter().find(|(_, role)| *role == class.role && *role != Role::Open);
            let role = role.map(|(word, _)| format!(", role = \"{word}\""));
            let colour = class
                .colour
                .map(|[red, green, blue]| format!(", colour = \"#{red:02x}{green:02x}{blue:02x}\""));
            match role.unwrap_or_default() + &colour.unwrap_or_default() {
                keys if keys.is_empty() => format!("{} = {name}", class.code),
                keys => format!("{} = {{ name = {name}{keys} }}", class.code),
            }
        };
        let entries: Vec<_> = self.classes.iter().map(entry).collect();
        let width = entries.iter().map(|entry| entry.chars().count() + 2).max().unwrap_or(0);
        let line = |(entry, &[first, last, both]): (&String, &[u64; 3])| {
            if from == to {
                return format!("{entry:<width$}# {first} cells\n");
            }
            let kept = 100.0 * both as f64 / first.max(1) as f64;
            format!("{entry:<width$}# {first} cells in {from}, of which {kept:.0}% stay; {last} in {to}\n")
        };
        format!(
            "{}[classes]\n{}",
            self.comment,
            entries.iter().zip(self.cells.values()).map(line).collect::<String>()
        )
    }
}
