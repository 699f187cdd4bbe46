//! KML in several documents, folders and kinds of geometry.

use std::io::Write;

use ca_io::{Result, Vector, VectorOptions};

fn point(name: &str) -> String {
    format!("<Placemark><name>{name}</name><Point><coordinates>1,2</coordinates></Point></Placemark>")
}

fn link(href: &str) -> String {
    format!("<NetworkLink><Link><href>{href}</href></Link></NetworkLink>")
}

fn folder(name: &str, content: &str) -> String {
    format!("<Folder><name>{name}</name>{content}</Folder>")
}

/// A KMZ file with these members.
fn open(members: &[(&str, String)], layer: Option<&str>) -> Result<Vector> {
    let file = tempfile::Builder::new().suffix(".kmz").tempfile().unwrap();
    let mut archive = zip::ZipWriter::new(file.reopen().unwrap());
    for (name, content) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        write!(archive, "<kml xmlns:gx='gx'><Document>{content}</Document></kml>").unwrap();
    }
    archive.finish().unwrap();
    Vector::open(file.path(), &VectorOptions { layer: layer.map(str::to_owned), ..VectorOptions::default() })
}

#[test]
fn every_member_is_read_once_and_a_layer_is_every_folder_of_its_name() {
    let parks = folder("parks", &point("b")) + &folder("parks", &(point("c") + &link("layers/more.kml")));
    let members = [
        ("doc.kml", point("a") + &parks),
        ("layers/more.kml", point("d") + &link("../layers/more.kml")),
        ("unlinked.kml", point("e")),
    ];
    for (layer, names) in [(None, "abcde"), (Some("parks"), "bcd"), (Some("unlinked"), "e")] {
        assert_eq!(open(&members, layer).unwrap().values("name").unwrap().concat(), names);
    }
    assert!(open(&members, Some("lakes")).unwrap_err().to_string().contains("`parks`"));
}

#[test]
fn a_link_out_of_the_file_is_refused() {
    for href in ["other.kml", "../doc.kml"] {
        let refusal = open(&[("doc.kml", point("a") + &link(href))], None).unwrap_err();
        assert!(refusal.to_string().contains(&format!("links to `{href}`")), "{refusal}");
    }
}

#[test]
fn tracks_and_lines_with_a_comment_keep_all_their_positions() {
    for geometry in [
        "<gx:Track><gx:coord>1 2 0</gx:coord><gx:coord/><gx:coord>4 6 0</gx:coord></gx:Track>",
        "<LineString><coordinates>1,2 2,3 <!-- bridge --> 4,6</coordinates></LineString>",
    ] {
        let vector = open(&[("doc.kml", format!("<Placemark>{geometry}</Placemark>"))], None).unwrap();
        assert_eq!(vector.extent().unwrap().transform(), [1.0, 3.0, 0.0, 6.0, 0.0, -4.0]);
    }
}
