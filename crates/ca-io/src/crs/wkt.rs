//! Finding the parts of a system's well-known text (WKT 1, Esri's dialect of it, or WKT 2).

/// The parser recurses, and no real system is nested this deep.
const MAX_DEPTH: usize = 16;

/// The projected or geographic system, without the vertical one or any wrapper.
pub(super) fn horizontal(wkt: &str) -> Option<&str> {
    first_node(wkt, &["PROJCS", "PROJCRS", "GEOGCS", "GEOGCRS", "GEODCRS"])
}

/// The metres in a unit of height, if there is a vertical system.
pub(super) fn height_unit(wkt: &str) -> Option<f64> {
    let unit = first_node(first_node(wkt, &["VERTCS", "VERT_CS", "VERTCRS"])?, &["UNIT"])?;
    unit.split([',', ']']).nth(1)?.trim().parse().ok()
}

/// The code of the outermost node, which WKT puts last.
pub(super) fn epsg_code(wkt: &str) -> Option<u16> {
    let (_, code) = wkt.rsplit_once("[\"EPSG\",")?;
    code.strip_suffix("]]")?.trim_matches(['"', ' ']).parse().ok()
}

/// A name's letters and digits in lower case, since dialects differ in everything else.
pub(super) fn simplify(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a name only says that there is none.
pub(super) fn is_placeholder(name: &str) -> bool {
    let name = simplify(name);
    let words = ["unknown", "unnamed", "undefined", "notspecified", "userdefined", "custom"];
    name.is_empty() || words.iter().any(|word| name.contains(word))
}

fn first_node<'a>(wkt: &'a str, keywords: &[&str]) -> Option<&'a str> {
    let node = &wkt[keywords.iter().filter_map(|keyword| wkt.find(&format!("{keyword}["))).min()?..];
    let mut depth = 0;
    let mut quoted = false;
    for (at, byte) in node.bytes().enumerate() {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'[' | b'(' if depth == MAX_DEPTH => return None,
            b'[' | b'(' => depth += 1,
            b']' | b')' if depth == 1 => return Some(&node[..=at]),
            b']' | b')' => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inner_code_is_not_taken_for_the_whole_system() {
        assert_eq!(epsg_code(r#"PROJCS["a",UNIT["metre",1,AUTHORITY["EPSG","9001"]]]"#), None);
        assert_eq!(epsg_code(r#"PROJCS["a",AUTHORITY["EPSG","32650"]]"#), Some(32650));
        assert_eq!(epsg_code(r#"PROJCRS["a",ID["EPSG",3035]]"#), Some(3035));
    }

    #[test]
    fn a_vertical_system_is_set_apart() {
        let both = r#"PROJCS["a]",UNIT["Meter",1.0]],VERTCS["b",UNIT["Foot",0.3048]]"#;
        assert_eq!(horizontal(both), Some(r#"PROJCS["a]",UNIT["Meter",1.0]]"#));
        assert_eq!(height_unit(both), Some(0.3048));
        assert_eq!(horizontal(&("GEOGCS[".repeat(99) + &"]".repeat(99))), None);
    }
}
