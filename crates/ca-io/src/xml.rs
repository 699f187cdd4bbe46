//! XML as GIS programs write it.

use std::path::Path;

pub(crate) use roxmltree::Node;
use roxmltree::{Document, ParsingOptions};

use crate::error::{Error, Result};

/// The parser recurses, and no real file is nested this deep.
const MAX_DEPTH: usize = 100;
const MAX_UNDECLARED_PREFIXES: usize = 8;

/// Hands `read` the root element of `text`, which came from `path`.
pub(crate) fn parse<T>(path: &Path, text: &str, read: impl FnOnce(Node<'_, '_>) -> Result<T>) -> Result<T> {
    if depth(text) > MAX_DEPTH {
        return Err(Error::damaged(path, format!("its elements are nested over {MAX_DEPTH} deep")));
    }
    let mut text = std::borrow::Cow::from(text.trim_start());
    for _ in 0..MAX_UNDECLARED_PREFIXES {
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        // ArcGIS uses prefixes such as `xsi:` without declaring them.
        let prefix = match Document::parse_with_options(&text, options) {
            Ok(document) => return read(document.root_element()),
            Err(roxmltree::Error::UnknownNamespace(prefix, _)) => prefix,
            Err(cause) => return Err(Error::damaged(path, cause)),
        };
        let Some(at) = end_of_root_name(&text) else { break };
        text.to_mut().insert_str(at, &format!(" xmlns:{prefix}=\"{prefix}\""));
    }
    Err(Error::damaged(path, "its namespaces are not declared"))
}

fn end_of_root_name(text: &str) -> Option<usize> {
    let (start, _) =
        text.match_indices('<').find(|(at, _)| text[at + 1..].starts_with(char::is_alphabetic))?;
    Some(start + text[start..].find(|c: char| c.is_whitespace() || c == '>' || c == '/')?)
}

/// The deepest nesting of elements.
fn depth(mut text: &str) -> usize {
    let mut depth = 0_usize;
    let mut deepest = 0;
    while let Some((_, rest)) = text.split_once('<') {
        let closer =
            [("![CDATA[", "]]>"), ("!--", "-->")].into_iter().find(|(open, _)| rest.starts_with(open));
        let Some((tag, rest)) = rest.split_once(closer.map_or(">", |(_, close)| close)) else { break };
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !(tag.starts_with(['!', '?']) || tag.ends_with('/')) {
            depth += 1;
        }
        deepest = deepest.max(depth);
        text = rest;
    }
    deepest
}

pub(crate) fn children<'a, 'i>(parent: Node<'a, 'i>, name: &str) -> impl Iterator<Item = Node<'a, 'i>> {
    parent.children().filter(move |child| child.has_tag_name(name))
}

pub(crate) fn child_text<'a>(parent: Node<'a, '_>, name: &str) -> Option<&'a str> {
    children(parent, name).next()?.text().map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn root_name(text: &str) -> Result<String> {
        parse(Path::new("a.xml"), text, |root| Ok(root.tag_name().name().to_owned()))
    }

    #[test]
    fn undeclared_prefixes_are_accepted_but_endless_nesting_is_not() {
        assert_eq!(root_name("<?xml version='1.0'?><a><b xsi:type='c'><gx:d/></b></a>").unwrap(), "a");
        assert_eq!(root_name(&format!("<a><![CDATA[{}]]></a>", "<br>".repeat(200))).unwrap(), "a");
        assert!(root_name(&"<a>".repeat(100_000)).unwrap_err().to_string().contains("nested"));
    }
}
