//! The placemarks of a KML file (OGC 12-007r2), which are always in longitude and latitude.

use std::path::Path;

use super::shape::FillRule;
use super::{Feature, Shape, Vector, VectorOptions};
use crate::affine::Point;
use crate::crs::Crs;
use crate::error::{Error, Result};
use crate::xml::{self, Node, child_text};

pub(super) fn read(path: &Path, text: &str, options: &VectorOptions, vector: &mut Vector) -> Result<()> {
    vector.crs = Crs::from_epsg(4326);
    xml::parse(path, text, |mut root| {
        if options.layer.is_some() {
            let folders = root
                .descendants()
                .filter(|node| node.has_tag_name("Folder") || node.has_tag_name("Document"));
            let (names, folders): (Vec<_>, Vec<_>) =
                folders.filter_map(|node| Some((child_text(node, "name")?, node))).unzip();
            root = folders[options.choose_layer(path, &names)?];
        }
        for placemark in root.descendants().filter(|node| node.has_tag_name("Placemark")) {
            let shapes = shapes(placemark)
                .ok_or_else(|| Error::damaged(path, "a position is not two or three numbers"))?;
            let attributes = vector.by_field(placemark.descendants().filter_map(attribute));
            vector.features.push(Feature { shapes, attributes });
        }
        Ok(())
    })
}

fn attribute(node: Node<'_, '_>) -> Option<(String, String)> {
    let (name, value) = match node.tag_name().name() {
        name @ ("name" | "description") => (name, node.text()?),
        "SimpleData" => (node.attribute("name")?, node.text()?),
        "Data" => (node.attribute("name")?, child_text(node, "value")?),
        _ => return None,
    };
    Some((name.to_owned(), value.to_owned()))
}

fn shapes(placemark: Node<'_, '_>) -> Option<Vec<Shape>> {
    let mut shapes = Vec::new();
    for node in placemark.descendants() {
        let paths = || {
            node.descendants()
                .filter(|node| node.has_tag_name("coordinates"))
                .map(path)
                .collect::<Option<Vec<_>>>()
        };
        let is_boundary = || node.ancestors().any(|ancestor| ancestor.has_tag_name("Polygon"));
        match node.tag_name().name() {
            "Point" => shapes.extend(paths()?.into_iter().flatten().map(Shape::Point)),
            "LineString" => shapes.extend(paths()?.into_iter().map(Shape::Line)),
            "LinearRing" if !is_boundary() => shapes.extend(paths()?.into_iter().map(Shape::Line)),
            "Polygon" => shapes.push(Shape::Polygon(paths()?, FillRule::EvenOdd)),
            _ => {}
        }
    }
    Some(shapes)
}

/// Reads `longitude,latitude[,height]`, parted by spaces.
fn path(coordinates: Node<'_, '_>) -> Option<Vec<Point>> {
    // Some writers put a space after each comma.
    let text = coordinates.text().unwrap_or_default().replace(", ", ",");
    let position = |tuple: &str| {
        let mut numbers = tuple.split(',').map(str::parse::<f64>);
        Some([numbers.next()?.ok()?, numbers.next()?.ok()?])
    };
    text.split_whitespace().map(position).collect()
}
