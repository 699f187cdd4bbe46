//! The page in a browser, used with a mouse, keys and fingers.

use landca::core::{Progress, Scope};
use landca::{Options, OutputFolder};
use serde_json::json;

use super::browser::Browser;
use super::{SCRIPT, eastward, study, validated};

const CTRL: u8 = 2;

/// How far each visible map is magnified, and how far it has moved left, in widths of its frame.
const CAMERAS: &str = "[...document.querySelectorAll('.layer:not([hidden]) .view')].map((view) => {
    const [frame, land] = [view, view.querySelector('.land')].map((own) => own.getBoundingClientRect());
    return [land.width / frame.width, (frame.left - land.left) / frame.width];
})";

/// How many colours the timeline's picture has on screen.
const COLOURS: &str = "(async (image) => {
    await image.decode();
    const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight);
    const pen = canvas.getContext('2d');
    pen.drawImage(image, 0, 0);
    return new Set(new Uint32Array(pen.getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size;
})(document.querySelector('.panel:has(.timeline) img.shown'))";

#[track_caller]
fn assert_all_maps_at(browser: &mut Browser, zoom: f64, left: f64) {
    let cameras: Vec<(f64, f64)> = serde_json::from_value(browser.eval(CAMERAS)).unwrap();
    assert_eq!(cameras.len(), 10);
    assert!(cameras.iter().all(|own| (own.0 - zoom).abs() + (own.1 - left).abs() < 0.03), "{cameras:?}");
}

fn maps_move_together(browser: &mut Browser) {
    let scale = "document.querySelector('.scale.on-screen').textContent";
    assert_all_maps_at(browser, 1.0, 0.0);
    assert_eq!(browser.eval(scale), "2 km");
    browser.click(".zoom button");
    assert_all_maps_at(browser, 2.0, 0.5);
    assert_eq!(browser.eval(scale), "1 km");

    let (x, y) = browser.centre_of(".view");
    let width = browser.eval("document.querySelector('.view').clientWidth").as_f64().unwrap();
    browser.drag((x, y), (x + width / 4.0, y));
    assert_all_maps_at(browser, 2.0, 0.25);
    browser.press("ArrowRight");
    assert_all_maps_at(browser, 2.0, 0.45);
    browser.press("0");
    browser.press("+");
    browser.press("+");
    assert_all_maps_at(browser, 4.0, 1.5);
    browser.press("0");

    let wheel =
        json!({ "type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": -100, "modifiers": CTRL });
    browser.call("Input.dispatchMouseEvent", wheel);
    browser.wait_for("document.body.matches('.zoomed')");
    assert_all_maps_at(browser, 1.414, 0.207);
    browser.press("0");
}

fn menu_and_timeline_work(browser: &mut Browser) {
    let shown = "document.querySelector('.panel:has(select) .layer:not([hidden]) img').alt";
    assert_eq!(browser.eval(shown), format!("Suitability for {SCRIPT}"));
    browser.eval("{ const menu = document.querySelector('select'); menu.selectedIndex = 1; menu.dispatchEvent(new Event('change')) }");
    assert_eq!(browser.eval(shown), "Suitability for =林地");

    let scales = "new Set([...document.querySelectorAll('.panel:has(select) .ramp')].map((own) => own.textContent)).size";
    assert_eq!(browser.eval(scales), 1);

    // Three kinds of land that stays, and four steps. The middle of the slider is step 2.
    assert_eq!(browser.eval(COLOURS), 7);
    browser.click(".timeline input");
    assert_eq!(
        (browser.eval("document.querySelector('output').value"), browser.eval(COLOURS)),
        (json!("step 2"), json!(5))
    );
    browser.click(".timeline button");
    browser.wait_for("document.querySelector('output').value == 'step 4'");
    assert_eq!(browser.eval(COLOURS), 7);
}

fn a_phone_fits_and_pinches(browser: &mut Browser) {
    browser.resize(360, 740, true);
    assert_eq!(browser.eval("document.documentElement.scrollWidth"), 360);
    let (x, y) = browser.centre_of(".view");
    for (kind, reach) in [("touchStart", 30.0), ("touchMove", 60.0), ("touchMove", 90.0)] {
        let fingers = json!([{ "x": x - reach, "y": y, "id": 0 }, { "x": x + reach, "y": y, "id": 1 }]);
        browser.call("Input.dispatchTouchEvent", json!({ "type": kind, "touchPoints": fingers }));
    }
    browser.call("Input.dispatchTouchEvent", json!({ "type": "touchEnd", "touchPoints": [] }));
    let cameras: Vec<(f64, f64)> = serde_json::from_value(browser.eval(CAMERAS)).unwrap();
    assert!(cameras.iter().all(|(zoom, _)| (zoom - 3.0).abs() < 0.1), "{cameras:?}");
}

#[test]
fn the_page_works_offline_and_without_errors() {
    let folder = validated(Scope::All, None, false);
    let page = folder.path().join("report.html");
    let Some(mut browser) = Browser::open(&page) else {
        return eprintln!("skipped: there is no chromium on the path");
    };
    assert_eq!(browser.eval("document.scripts.length"), 1);
    assert_eq!(browser.eval("document.querySelector('.key li').textContent"), SCRIPT);
    assert_eq!(browser.eval("document.querySelector('h1').textContent"), SCRIPT);
    assert_eq!(browser.eval("[...document.images].every((image) => image.naturalWidth == 320)"), true);
    let figures =
        std::fs::read_dir(folder.path().join("figures")).unwrap().map(|entry| entry.unwrap().path());
    for figure in figures.filter(|path| path.extension().unwrap() == "svg") {
        let svg = json!(std::fs::read_to_string(&figure).unwrap());
        let faults = format!(
            "new DOMParser().parseFromString({svg}, 'image/svg+xml').querySelectorAll('parsererror, script').length"
        );
        assert_eq!(browser.eval(&faults), 0, "{figure:?}");
    }
    maps_move_together(&mut browser);
    menu_and_timeline_work(&mut browser);
    a_phone_fits_and_pinches(&mut browser);

    assert_eq!(browser.complaints(), [&json!(null); 0]);
    let requests = browser.events.iter().filter(|event| event["method"] == "Network.requestWillBeSent");
    let urls = requests.filter_map(|event| event["params"]["request"]["url"].as_str());
    let fetched: Vec<_> = urls.filter(|url| !url.starts_with("data:") && !url.starts_with("blob:")).collect();
    assert_eq!(fetched, [format!("file://{}", page.display())]);
}

#[test]
fn one_model_drives_every_map_of_a_comparison() {
    let (folder, options) = (tempfile::tempdir().unwrap(), Options::default());
    let mut study = study(&folder);
    let methods = [eastward(), study.method(Some("logistic"), &options).unwrap()];
    let evaluation = study.trial(2010, 2020, &options).unwrap().compare(&methods, Progress::NONE).unwrap();
    let output = OutputFolder::new(folder.path()).unwrap();
    output.write_comparison(&study, &options, &[evaluation], Progress::NONE).unwrap();
    let Some(mut browser) = Browser::open(&folder.path().join("report.html")) else {
        return eprintln!("skipped: there is no chromium on the path");
    };
    let verdict = browser.eval("document.querySelector('.verdict').innerText");
    assert!(
        ["is logistic regression", "The best null, "]
            .iter()
            .all(|words| verdict.as_str().unwrap().contains(words))
    );
    browser.eval(
        "{ const [menu] = document.querySelectorAll('select'); menu.value = 'eastward'; menu.onchange() }",
    );
    assert_eq!(
        browser.eval("[...document.querySelectorAll('.layer:not([hidden]) h3')].map((own) => own.innerText)"),
        json!(["Start 2010", "Observed 2020", "Simulated 2020: eastward", "Hits and misses: eastward"])
    );
}
