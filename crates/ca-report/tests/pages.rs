//! Whole pages, from awkward input.

use base64::prelude::{BASE64_STANDARD, Engine};
use ca_core::{Class, Grid, Legend, NODATA, Role};
use ca_report::{Bar, Category, Chart, Map, Page, Panel, Ramp, Series, Table};
use ndarray::{Array2, array};

#[test]
fn noise_in_many_classes_and_maps_still_fits_in_15_mb() {
    let (grid, mut state) = (Grid::new(400, 400, 30.0, 30.0).unwrap(), 1u64);
    let noise = Array2::from_shape_simple_fn(grid.shape(), || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 56) as u8
    });
    let legend =
        Legend::new((0..255).map(|code| Class::new(code, format!("class {code}"), Role::Open))).unwrap();
    let map = Map::change("Noise", &grid, &legend, noise.t(), noise.view()).unwrap();
    let table = Table::transitions("Change", &grid, &legend, noise.t(), &[("later", noise.view())]).unwrap();
    let files = Page::new("", "").maps([Panel::choice(vec![map; 80])]).table(table).render();

    let figures: Vec<_> = files.iter().filter(|file| file.name.starts_with("figures/noise")).collect();
    assert!(figures.iter().map(|file| file.text.len()).sum::<usize>() > 15_000_000);
    assert_eq!((figures.len(), figures[79].name.as_str()), (80, "figures/noise-80.svg"));
    assert!(files[0].text.len() < 15_000_000);
    assert!(files[0].text.contains("Downsampled: a pixel is 2 × 2 cells"));
    assert!(files[0].text.contains("<code>tables/change.csv</code> has it all"));
    assert!(files[81].text.lines().count() > 50_000);
}

#[test]
fn a_picture_has_each_cell_in_its_class_colour_and_nodata_clear() {
    let class = |code, colour| Class { colour: Some(colour), ..Class::new(code, "", Role::Open) };
    let legend = Legend::new([class(5, [1, 2, 3]), class(7, [4, 5, 6])]).unwrap();
    let (grid, cells) = (Grid::new(2, 2, 1.0, 1.0).unwrap(), array![[0, 1], [NODATA, 0]]);
    let files = Page::new("", "").maps([Map::classes("", &grid, &legend, cells.view()).unwrap()]).render();

    let encoded = files[0].text.split("png;base64,").nth(1).unwrap().split('"').next().unwrap();
    let mut decoder = png::Decoder::new(std::io::Cursor::new(BASE64_STANDARD.decode(encoded).unwrap()));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut pixels = [0; 16];
    decoder.read_info().unwrap().next_frame(&mut pixels).unwrap();
    assert_eq!(pixels, [1, 2, 3, 255, 4, 5, 6, 255, 255, 255, 255, 0, 1, 2, 3, 255]);
}

/// The width of each picture on `page`, and its pixels' indices into the palette.
fn pictures(page: &str) -> Vec<(usize, Vec<u8>)> {
    let decode = |rest: &str| {
        let png = BASE64_STANDARD.decode(rest.split('"').next().unwrap()).unwrap();
        let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        (reader.next_frame(&mut pixels).unwrap().width as usize, pixels)
    };
    page.split("png;base64,").skip(1).map(decode).collect()
}

#[test]
fn a_city_of_nine_million_cells_has_every_cell_and_an_overview_that_is_true_to_area() {
    // Three kinds of change of 90,000 cells each: a block, lone cells, and lines one cell wide.
    let category = |row: usize, col: usize| match row / 1000 {
        0 if row < 300 && col < 300 => 1,
        1 if row < 1900 && row % 3 == 1 && col % 10 == 3 => 2,
        2 if col < 2700 && col % 30 == 7 => 3,
        _ => 0,
    };
    let change = Category::new("", [0; 3]).prominent();
    let key = vec![Category::new("", [9; 3]), change.clone(), change.clone(), change];
    let grid = Grid::new(3000, 3000, 30.0, 30.0).unwrap();
    let map = Map::categories("", &grid, key, |row, col| Some(category(row, col)));
    let page = Page::new("", "").maps([map]).render().remove(0).text;

    let [(width, overview), (3000, cells)] = &pictures(&page)[..] else { panic!("no picture of every cell") };
    assert!(
        cells.iter().enumerate().all(|(cell, &own)| usize::from(own) == category(cell / 3000, cell % 3000))
    );
    assert!(*width <= 600 && !page.contains("Downsampled"));
    for kind in 1..=3 {
        let share = overview.iter().filter(|&&own| own == kind).count() as f64 / overview.len() as f64;
        assert!((share / 0.01 - 1.0).abs() < 0.01, "kind {kind} covers {share}");
    }
}

#[test]
fn nothing_to_draw_is_no_error() {
    let (grid, holes) = (Grid::new(1, 9000, 0.01, 1e4).unwrap(), Array2::from_elem((1, 9000), f32::NAN));
    let mut page = Page::new("", "");
    page.maps(Vec::<Map>::new()).maps([Panel::choice([])]);
    page.maps([Map::quantity("", &grid, holes.view(), Ramp::FromZero).unwrap()]);
    page.chart(Chart::lines("", "", "", [])).chart(Chart::bars("", "", []));
    page.chart(Chart::lines("", "", "", [Series::new("a", [(1.0, f64::NAN), (2.0, 0.0)])]));
    page.chart(Chart::bars("", "", [Bar::new("a", None), Bar::new("b", f64::INFINITY)]));
    page.table(Table::new("", "", [""; 0]));
    let files = page.render();
    assert_eq!(files.len(), 11);
    assert!(files.iter().all(|file| !file.text.contains("NaN") && !file.text.contains("\"inf")));
    let pictures = std::sync::Mutex::new(Vec::new());
    page.render_binary(|name, _| pictures.lock().map(|mut all| all.push(name.to_owned())).map_err(drop))
        .unwrap();
    assert_eq!(pictures.into_inner().unwrap().len(), 6);
    assert!(Map::quantity("", &grid, holes.t(), Ramp::FromZero).is_err());
}

#[test]
fn a_chart_has_its_figures_as_csv_and_can_go_without_title_and_footer() {
    let mut page = Page::new("Town", "");
    page.label("seed", 7).chart(Chart::bars("Skill", "score", [Bar::new("=a", 0.25).interval((0.2, 0.3))]));
    let files = page.render();
    assert_eq!(files[2].name, "figures/skill.csv");
    assert_eq!(files[2].text, "\u{feff}name,score,low,high,seed\n'=a,0.25,0.2,0.3,7\n");
    let lettering =
        |svg: &str| ["Skill</text>", "seed: 7</text>", "score</text>"].map(|text| svg.contains(text));
    assert_eq!(lettering(&files[1].text), [true; 3]);
    assert_eq!(lettering(&page.plain_figures(true).render()[1].text), [false, false, true]);
}
