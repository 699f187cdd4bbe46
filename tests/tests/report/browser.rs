//! Headless Chromium, driven through its debugging protocol over a pipe.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --remote-debugging-pipe";

pub(super) struct Browser {
    process: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    calls: u64,
    /// Every event so far.
    pub(super) events: Vec<Value>,
    _profile: tempfile::TempDir,
}

impl Browser {
    /// Loads `page`, or returns `None` if there is no Chromium on the path.
    pub(super) fn open(page: &Path) -> Option<Self> {
        let path = std::env::var_os("PATH")?;
        let names =
            |folder: std::path::PathBuf| ["chromium", "chromium-browser"].map(|name| folder.join(name));
        let program = std::env::split_paths(&path).flat_map(names).find(|program| program.is_file())?;
        let profile = tempfile::tempdir().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // Chromium reads the protocol from descriptor 3 and writes it to 4.
        let mut process = Command::new("sh")
            .args(["-c", "exec \"$0\" \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1"])
            .arg(program)
            .args(FLAGS.split_whitespace().chain(is_root.then_some("--no-sandbox")))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (output, (sender, messages)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            output
                .split(0)
                .map_while(Result::ok)
                .try_for_each(|own| sender.send(serde_json::from_slice(&own).unwrap()))
        });

        let mut browser =
            Self { process, messages, session: None, calls: 0, events: Vec::new(), _profile: profile };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        let mut attached =
            browser.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }));
        browser.session = Some(attached["sessionId"].take());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.resize(1280, 900, false);
        browser.call("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        browser.wait_for("location.protocol == 'file:' && document.readyState == 'complete'");
        Some(browser)
    }

    pub(super) fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": params });
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.process.stdin.as_mut().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut message =
                self.messages.recv_timeout(Duration::from_secs(120)).expect("an answer from Chromium");
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    /// The value of a JavaScript expression, once it has settled.
    pub(super) fn eval(&mut self, expression: &str) -> Value {
        let request = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut answer = self.call("Runtime.evaluate", request);
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    /// The errors and messages that the page has logged.
    pub(super) fn complaints(&self) -> Vec<&Value> {
        let kinds =
            ["Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"].map(Value::from);
        self.events.iter().filter(|event| kinds.contains(&event["method"])).collect()
    }

    pub(super) fn wait_for(&mut self, condition: &str) {
        let is_met = (0..1200).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            self.eval(condition) == true
        });
        assert!(is_met, "never true: {condition}");
    }

    pub(super) fn resize(&mut self, width: u32, height: u32, is_phone: bool) {
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_phone });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
        self.call("Emulation.setTouchEmulationEnabled", json!({ "enabled": is_phone }));
    }

    /// Scrolls to the first element that `selector` matches, and gives its centre.
    pub(super) fn centre_of(&mut self, selector: &str) -> (f64, f64) {
        let centre = self.eval(&format!(
            "(async (element) => {{
                element.scrollIntoView({{ block: 'center' }});
                await new Promise(requestAnimationFrame);
                await new Promise(requestAnimationFrame);
                const box = element.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2];
            }})(document.querySelector({selector:?}))"
        ));
        serde_json::from_value(centre).unwrap()
    }

    pub(super) fn drag(&mut self, from: (f64, f64), to: (f64, f64)) {
        for (kind, (x, y)) in [("mousePressed", from), ("mouseMoved", to), ("mouseReleased", to)] {
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    pub(super) fn click(&mut self, selector: &str) {
        let centre = self.centre_of(selector);
        self.drag(centre, centre);
    }

    pub(super) fn press(&mut self, key: &str) {
        for kind in ["keyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({ "type": kind, "key": key }));
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium quits when its pipe closes.
        drop(self.process.stdin.take());
        _ = self.process.wait();
    }
}
