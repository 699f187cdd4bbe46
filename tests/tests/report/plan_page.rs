//! A forecast's page in a browser: on a desk, a tablet and a phone, and in print.

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::plan::{LONG, Plan, URBAN};

const SCENARIOS: usize = 12;

/// Functions that the checks share.
const HELPERS: &str = "
    window.visible = (selector) => [...document.querySelectorAll(selector)].filter((own) => own.checkVisibility());
    window.texts = (selector) => visible(selector).map((own) => own.innerText);
    window.box = (own) => own.getBoundingClientRect();
    window.set = (selector, key, value) => {
        const control = document.querySelector(selector);
        control[key] = value;
        for (const kind of ['input', 'change']) control.dispatchEvent(new Event(kind));
    };
    window.pixelsOf = (picture, width, height, colour) => {
        const pen = new OffscreenCanvas(width, height).getContext('2d');
        pen.drawImage(picture, 0, 0);
        const bytes = pen.getImageData(0, 0, width, height).data;
        return bytes.filter((_, at) => at % 4 == 0 && colour.every((own, band) => bytes[at + band] == own)).length;
    };
    window.newLand = getComputedStyle([...document.querySelectorAll('.key li')]
        .find((own) => own.textContent == 'new urban land').firstChild).backgroundColor.match(/\\d+/g);
    window.cellsOn = async (title) => {
        const image = visible('.land img').find((own) => own.alt.startsWith(title));
        await image.decode();
        return pixelsOf(image, 320, 320, newLand);
    };";

/// Titles, keys, tables and maps that are cut off, by themselves or by the page's edge.
const CUT: &str = "visible('h1, h2, h3, .key li, .view, .bar, .controls > *, dd, .scroll, .in-print table')
    .filter((own) => box(own).right > document.documentElement.clientWidth + 1
        || (!own.matches('.scroll, .view') && own.scrollWidth > own.clientWidth + 1))
    .map((own) => own.outerHTML.slice(0, 200))";

fn new_cells(plan: &Plan, map: &str) -> usize {
    let urban = |name| plan.raster(name).iter().filter(|&&code| code == URBAN).count();
    urban(map) - urban("landuse_2020.tif")
}

fn strings(value: Value) -> Vec<String> {
    serde_json::from_value(value).unwrap()
}

fn choose(browser: &mut Browser, scenario: &str) {
    browser.eval(&format!("set('.choice select', 'value', {})", json!(scenario)));
}

fn the_first_screen_answers_the_client(browser: &mut Browser) {
    let opening = browser.eval("document.querySelector('section').innerText");
    for words in [
        "hectares are built on by 2030",
        "耕地 is built on",
        "in flood zone",
        "of carbon is lost",
        "East (",
        "faster-10",
        "How sure",
        "logistic regression",
    ] {
        assert!(opening.as_str().unwrap().contains(words), "no `{words}` in {opening}");
    }
    assert_eq!(browser.eval("texts('.settings dd').filter((text) => /^[[{]/.test(text))"), json!([]));
}

fn one_scenario_and_year_drive_every_map(browser: &mut Browser, plan: &Plan) {
    assert_eq!(browser.eval("[visible('select').length, visible('[type=range]').length]"), json!([1, 1]));
    assert_eq!(browser.eval("cellsOn('Simulated')"), new_cells(plan, "out/simulated.tif"));
    browser.eval("set('[type=range]', 'value', 5)");
    choose(browser, "faster-3");
    assert_eq!(
        strings(browser.eval("texts('.layer h3')"))
            .iter()
            .filter(|title| title.contains(':'))
            .collect::<Vec<_>>(),
        [
            "Simulated 2025",
            "Realisation 2025",
            "Difference in 2025",
            "Exposure in 2025",
            "Probability of being urban by 2025",
            "Year of change"
        ]
        .map(|title| format!("{title}: faster-3"))
        .each_ref()
    );
    let cells = new_cells(plan, "out/scenarios/faster-3/steps/2025.tif");
    assert_eq!(browser.eval("Promise.all(['Simulated', 'Realisation'].map(cellsOn))"), json!([cells, cells]));
    assert!(strings(browser.eval("texts('.table h3')")).contains(&"Districts in 2024: faster-3".to_owned()));
}

fn maps_draw_what_their_scenario_names(browser: &mut Browser) {
    let drawn = "((layer) => ['.overlay span', '.lines li'].flatMap((part) =>
        [...layer.querySelectorAll(part)].map((own) => own.textContent)))(visible('.view')[1].parentNode)";
    for (scenario, present, absent) in [
        ("bypass", ["East", "roads", "roads: planned for 2024"], "belt"),
        (LONG, ["districts", "belt", "belt: protected from 2025"], "roads"),
    ] {
        choose(browser, scenario);
        let found = strings(browser.eval(drawn));
        assert!(
            present.iter().all(|own| found.contains(&own.to_string())) && !found.contains(&absent.into()),
            "{found:?}"
        );
    }
    // The belt is 6 km across, on a map of 9.6.
    let belt = "((view) => box([...view.querySelectorAll('use')].at(-1)).width / box(view).width)(visible('.view')[1])";
    assert!((browser.eval(belt).as_f64().unwrap() - 0.625).abs() < 0.02);
    assert_eq!(browser.eval("visible('.view').length == visible('.north').length"), true);
}

fn controls_have_names_and_focus_stays_in_sight(browser: &mut Browser) {
    let tree = browser.call("Accessibility.getFullAXTree", json!({}));
    let is_control = |node: &&Value| {
        ["combobox", "slider", "checkbox", "group"].map(Value::from).contains(&node["role"]["value"])
    };
    let controls = tree["nodes"].as_array().unwrap().iter().filter(is_control);
    let names = Vec::from_iter(controls.filter_map(|node| node["name"]["value"].as_str()));
    assert!(names.contains(&"Scenario") && names.contains(&"Year"), "{names:?}");
    assert_eq!(std::collections::HashSet::<&&str>::from_iter(&names).len(), names.len(), "{names:?}");

    let hidden = "visible('main [tabindex=\"0\"]').filter((own) => {
        scrollBy(0, box(own).bottom - 30);
        own.focus();
        return box(own).bottom <= box(document.querySelector('.bar')).bottom;
    }).length";
    assert_eq!(browser.eval(hidden), 0);
}

fn the_wheel_scrolls_the_page_even_over_a_zoomed_map(browser: &mut Browser) {
    browser.click(".view");
    browser.press("+");
    let (x, y) = browser.centre_of(".view");
    let before = browser.eval("scrollY");
    browser.call(
        "Input.dispatchMouseEvent",
        json!({ "type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": 100 }),
    );
    browser.wait_for(&format!("scrollY > {before}"));
    assert_eq!(browser.eval("document.querySelector('.world').style.width"), "200%");
}

fn a_phone_keeps_keys_and_row_names_in_sight(browser: &mut Browser) {
    browser.resize(360, 740, true);
    browser.wait_for("innerWidth == 360");
    assert_eq!(browser.eval(CUT), json!([]));
    let keyless = "visible('.view').filter((own) => !own.nextSibling.querySelector('.own-key').checkVisibility()).length";
    assert_eq!(browser.eval(keyless), 0);
    let (x, y) = browser.centre_of(".view");
    let names = "visible('.scroll').filter((own) => own.scrollWidth > 400).map((own) => {
        own.scrollLeft = 1e5;
        const names = [...own.querySelectorAll('tbody tr:first-child .name')].map(box);
        return names[0].left >= box(own).left - 1 && names.at(-1).right < 0.75 * innerWidth;
    })";
    let kept: Vec<bool> = serde_json::from_value(browser.eval(names)).unwrap();
    assert!(kept.len() > 3 && !kept.contains(&false), "{kept:?}");

    let before = browser.eval("scrollY");
    for (kind, rise) in [("touchStart", 0.0), ("touchMove", 40.0), ("touchMove", 80.0), ("touchMove", 120.0)]
    {
        browser.call(
            "Input.dispatchTouchEvent",
            json!({ "type": kind, "touchPoints": [{ "x": x, "y": y - rise }] }),
        );
    }
    browser.call("Input.dispatchTouchEvent", json!({ "type": "touchEnd", "touchPoints": [] }));
    browser.wait_for(&format!("scrollY > {before} + 50 && document.body.matches('.zoomed')"));
}

/// The page is still zoomed, at an earlier year and on one scenario.
fn a_print_is_whole(browser: &mut Browser, plan: &Plan) {
    browser.resize(700, 1000, false);
    browser.call("Emulation.setEmulatedMedia", json!({ "media": "print" }));
    assert_eq!(browser.eval(&CUT.replace(".scroll, .in-print table", "table")), json!([]));
    let charts = browser.eval("visible('.chart').length").as_u64().unwrap() as usize;
    let figures = plan.list("out/figures").iter().filter(|name| name.ends_with(".svg")).count();
    assert_eq!(browser.eval("visible('.land img').length"), figures - charts);
    assert_eq!(
        browser.eval(
            "visible('.view').every((own) => box(own.querySelector('.land')).width <= box(own).width + 1)"
        ),
        true
    );
    assert_eq!(browser.eval("cellsOn('Simulated')"), new_cells(plan, "out/simulated.tif"));
    assert!(strings(browser.eval("texts('h3')")).contains(&format!("Simulated 2030: {LONG}")));
    let lost = "[...document.querySelectorAll('.table')].flatMap((table) => {
        const headings = [...table.querySelectorAll('th')];
        const printed = headings.filter((own) => own.checkVisibility()).map((own) => own.textContent);
        return headings.map((own) => own.textContent).filter((own) => !printed.includes(own));
    })";
    assert_eq!(browser.eval(lost), json!([]));
}

/// The pixels of new urban land in each frame of a picture, as the browser decodes it.
fn new_land_by_frame(browser: &mut Browser, plan: &Plan, name: &str) -> Vec<f64> {
    let bytes = json!(std::fs::read(plan.path(name)).unwrap());
    let kind = name.rsplit('.').next().unwrap();
    let counts = browser.eval(&format!(
        "(async (decoder) => {{
            await decoder.tracks.ready;
            const counts = [];
            while (counts.length < decoder.tracks.selectedTrack.frameCount) {{
                const {{ image }} = await decoder.decode({{ frameIndex: counts.length }});
                counts.push(pixelsOf(image, image.displayWidth, image.displayHeight, newLand));
                image.close();
            }}
            return counts;
        }})(new ImageDecoder({{ type: 'image/{kind}', data: new Uint8Array({bytes}) }}))"
    ));
    serde_json::from_value(counts).unwrap()
}

/// A cell is 2 by 2 pixels in the GIF and 4 by 4 in the PNG. Lines, labels and the key add or hide a few.
fn pictures_show_the_new_land_of_each_year(browser: &mut Browser, plan: &Plan) {
    let frames = new_land_by_frame(browser, plan, "out/figures/growth.gif");
    assert_eq!(frames.len(), 11);
    for (year, pixels) in (2021..).zip(&frames[1..]) {
        let cells = new_cells(plan, &format!("out/steps/{year}.tif")) as f64;
        assert!(((pixels - frames[0]) / 4.0 / cells - 1.0).abs() < 0.04, "{year}: {frames:?}");
    }
    let pixels = new_land_by_frame(browser, plan, "out/figures/simulated-2030.png")[0];
    assert!((pixels / 16.0 / new_cells(plan, "out/simulated.tif") as f64 - 1.0).abs() < 0.04);
}

#[test]
fn a_forecast_with_long_names_and_many_scenarios_can_be_read_anywhere() {
    let plan = Plan::new(SCENARIOS);
    let Some(mut browser) = Browser::open(&plan.path("out/report.html")) else {
        return eprintln!("skipped: there is no chromium on the path");
    };
    browser.eval(HELPERS);
    the_first_screen_answers_the_client(&mut browser);
    pictures_show_the_new_land_of_each_year(&mut browser, &plan);
    one_scenario_and_year_drive_every_map(&mut browser, &plan);
    maps_draw_what_their_scenario_names(&mut browser);
    controls_have_names_and_focus_stays_in_sight(&mut browser);
    assert_eq!(browser.eval(CUT), json!([]));
    browser.resize(768, 1000, false);
    assert_eq!(browser.eval(CUT), json!([]));
    the_wheel_scrolls_the_page_even_over_a_zoomed_map(&mut browser);
    a_phone_keeps_keys_and_row_names_in_sight(&mut browser);
    a_print_is_whole(&mut browser, &plan);
    assert_eq!(browser.complaints(), [&Value::Null; 0]);
}
