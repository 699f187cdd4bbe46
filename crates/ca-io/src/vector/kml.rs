//! The placemarks of a KML file (OGC 12-007r2), which are always in longitude and latitude.

use std::collections::BTreeSet;
use std::path::Path;

use super::shape::FillRule;
use super::{Feature, Shape, Vector, VectorOptions};
use crate::affine::Point;
use crate::crs::Crs;
use crate::error::{Error, Result};
use crate::xml::{self, Node, child_text};

/// Reads the documents of one file. `members` are their paths in an archive, or one empty path if it is none, and
/// `text` gives each by its position.
pub(super) fn read(
    path: &Path,
    members: &[&str],
    mut text: impl FnMut(usize) -> Result<String>,
    options: &VectorOptions,
    vector: &mut Vector,
) -> Result<()> {
    vector.crs = Crs::from_epsg(4326);
    let wanted = options.layer.as_deref();
    let stems = Vec::from_iter(members.iter().map(|member| Path::new(member).file_stem()?.to_str()));
    let mut layers = BTreeSet::from_iter(stems.iter().flatten().map(|&stem| stem.to_owned()));
    let mut is_whole = Vec::from_iter(stems.iter().map(|&stem| wanted.is_none() || stem == wanted));
    let mut features = vec![Vec::new(); members.len()];
    let mut pending = Vec::from_iter((0..members.len()).rev());
    while let Some(member) = pending.pop() {
        features[member].clear();
        xml::parse(path, &text(member)?, |root| {
            let takes_all = is_whole[member];
            let is_chosen =
                |node: Node<'_, '_>| takes_all || node.ancestors().any(|node| layer(node) == wanted);
            for node in root.descendants() {
                layers.extend(layer(node).map(str::to_owned));
                if node.has_tag_name("Placemark") && is_chosen(node) {
                    let shapes = shapes(node)
                        .ok_or_else(|| Error::damaged(path, "a position is not two or three numbers"))?;
                    let attributes = vector.by_field(node.descendants().filter_map(attribute));
                    features[member].push(Feature { shapes, attributes });
                } else if node.has_tag_name("NetworkLink") && is_chosen(node) {
                    // What a chosen folder links to belongs to it.
                    let linked = linked_member(path, node, members, member)?;
                    if !std::mem::replace(&mut is_whole[linked], true) {
                        pending.push(linked);
                    }
                }
            }
            Ok(())
        })?;
    }
    if wanted.is_some() {
        options.choose_layer(path, &Vec::from_iter(layers.iter().map(String::as_str)))?;
    }
    vector.features.extend(features.into_iter().flatten());
    Ok(())
}

/// The name by which `layer` chooses this element.
fn layer<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    let is_container = matches!(node.tag_name().name(), "Folder" | "Document" | "NetworkLink");
    is_container.then(|| child_text(node, "name")).flatten()
}

/// The position among `members` of the document that a `link` in number `from` names.
fn linked_member(path: &Path, link: Node<'_, '_>, members: &[&str], from: usize) -> Result<usize> {
    let target = link.children().filter(|node| node.has_tag_name("Link") || node.has_tag_name("Url"));
    let href = target.filter_map(|node| child_text(node, "href")).next().unwrap_or_default();
    let resolved = |path: &str| {
        let mut parts = Vec::new();
        for part in path.split(['/', '\\']).filter(|part| !["", "."].contains(part)) {
            if part == ".." {
                parts.pop()?;
            } else {
                parts.push(part.replace("%20", " "));
            }
        }
        Some(parts).filter(|parts| !parts.is_empty())
    };
    // Writers start from the linking document's folder, or from the archive's root.
    let starts = [format!("{}/../{href}", members[from]), href.to_owned()];
    let mut candidates = starts.iter().filter_map(|start| resolved(start));
    let found = candidates
        .find_map(|wanted| members.iter().position(|member| resolved(member).as_ref() == Some(&wanted)));
    found.ok_or_else(|| {
        let problem = format!(
            "links to `{href}`, which is no KML document inside it; name that file itself, or save the features \
             into one file"
        );
        Error::unsupported(path, problem)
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
            "Track" => shapes.extend(track(node)?),
            // A model that moves along a track is only its icon.
            "Location" if !node.ancestors().any(|ancestor| ancestor.has_tag_name("Track")) => {
                let degrees = |name| child_text(node, name)?.parse().ok();
                shapes.push(Shape::Point([degrees("longitude")?, degrees("latitude")?]));
            }
            _ => {}
        }
    }
    Some(shapes)
}

/// Reads a `gx:Track`, whose positions are `longitude latitude height`, or empty where one was not recorded.
fn track(track: Node<'_, '_>) -> Option<Vec<Shape>> {
    let position = |text: String| {
        let mut numbers = text.split_whitespace().map(str::parse::<f64>);
        Some([numbers.next()?.ok()?, numbers.next()?.ok()?])
    };
    let texts = xml::children(track, "coord").map(whole_text).filter(|text| !text.trim().is_empty());
    let points: Vec<Point> = texts.map(position).collect::<Option<_>>()?;
    Some(if points.len() > 1 {
        vec![Shape::Line(points)]
    } else {
        points.into_iter().map(Shape::Point).collect()
    })
}

/// An element's text, which a comment may have cut into parts.
fn whole_text(element: Node<'_, '_>) -> String {
    element.children().filter(Node::is_text).filter_map(|part| part.text()).collect()
}

/// Reads `longitude,latitude[,height]`, parted by spaces.
fn path(coordinates: Node<'_, '_>) -> Option<Vec<Point>> {
    // Some writers put a space after each comma.
    let text = whole_text(coordinates).replace(", ", ",");
    let position = |tuple: &str| {
        let mut numbers = tuple.split(',').map(str::parse::<f64>);
        Some([numbers.next()?.ok()?, numbers.next()?.ok()?])
    };
    text.split_whitespace().map(position).collect()
}
