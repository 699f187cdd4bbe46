"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const views = all(".view");

// Every map shows the same part of the land: a zoom, and a top left corner in fractions of the whole.
const camera = { zoom: 1, x: 0, y: 0 };
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

function scaleBar(view) {
  const metres = view.dataset.metres / camera.zoom;
  const power = 10 ** Math.floor(Math.log10(metres / 4));
  const length = power * ([5, 2].find((digit) => digit * power <= metres / 4) ?? 1);
  const bar = view.querySelector(".scale");
  bar.style.width = `${(100 * length) / metres}%`;
  bar.firstChild.textContent = length >= 1000 ? `${length / 1000} km` : `${+length.toPrecision(1)} m`;
}

function draw() {
  const { zoom } = camera;
  camera.x = clamp(camera.x, 0, 1 - 1 / zoom);
  camera.y = clamp(camera.y, 0, 1 - 1 / zoom);
  document.body.classList.toggle("zoomed", zoom > 1);
  for (const view of views) {
    Object.assign(view.querySelector(".world").style, {
      left: `${-100 * camera.x * zoom}%`,
      top: `${-100 * camera.y * zoom}%`,
      width: `${100 * zoom}%`,
      height: `${100 * zoom}%`,
    });
    scaleBar(view);
  }
  // Cells are sharp when magnified. When shrunk they are blended, so that none is dropped.
  const scales = views.map((view) => all("img", view).map((image) => image.width / image.naturalWidth));
  views.forEach((view, place) => {
    const close = scales[place][0] >= 2.5;
    view.classList.toggle("close", close);
    view.classList.toggle("magnified", scales[place].at(close ? -1 : 0) * devicePixelRatio >= 1);
  });
}

// Keeps the land at (x, y), in fractions of the view, where it is.
function zoomBy(factor, x = 0.5, y = 0.5) {
  const zoom = clamp(camera.zoom * factor, 1, 64);
  camera.x += x / camera.zoom - x / zoom;
  camera.y += y / camera.zoom - y / zoom;
  camera.zoom = zoom;
  draw();
}

function panBy(x, y) {
  camera.x += x / camera.zoom;
  camera.y += y / camera.zoom;
  draw();
}

const keys = {
  "+": () => zoomBy(2),
  "=": () => zoomBy(2),
  "-": () => zoomBy(0.5),
  0: () => zoomBy(0),
  ArrowLeft: () => panBy(-0.2, 0),
  ArrowRight: () => panBy(0.2, 0),
  ArrowUp: () => panBy(0, -0.2),
  ArrowDown: () => panBy(0, 0.2),
};

for (const view of views) {
  const buttons = Object.assign(document.createElement("div"), { className: "zoom" });
  for (const [textContent, title, key] of [["+", "Zoom in", "+"], ["−", "Zoom out", "-"], ["⤢", "Whole map", 0]]) {
    const own = { textContent, title, ariaLabel: title, tabIndex: -1, onclick: keys[key] };
    buttons.append(Object.assign(document.createElement("button"), own));
  }
  view.append(buttons);

  const pointers = new Map();
  const place = (event) => {
    const box = view.getBoundingClientRect();
    return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  };
  view.onpointerdown = (event) => {
    if (event.button !== 0 || buttons.contains(event.target)) return;
    pointers.set(event.pointerId, place(event));
    view.setPointerCapture(event.pointerId);
  };
  view.onpointermove = (event) => {
    const [before, now] = [pointers.get(event.pointerId), place(event)];
    if (!before) return;
    const other = [...pointers.values()].find((point) => point !== before);
    pointers.set(event.pointerId, now);
    panBy((before[0] - now[0]) / pointers.size, (before[1] - now[1]) / pointers.size);
    if (!other) return;
    const gap = ([x, y]) => Math.hypot(x - other[0], y - other[1]) + 1e-3;
    zoomBy(gap(now) / gap(before), (now[0] + other[0]) / 2, (now[1] + other[1]) / 2);
  };
  view.onpointerup = view.onpointercancel = (event) => pointers.delete(event.pointerId);
  view.ondblclick = (event) => buttons.contains(event.target) || zoomBy(2, ...place(event));
  view.onwheel = (event) => {
    // A bare wheel scrolls the page until the map has been clicked.
    if (!event.ctrlKey && !event.metaKey && !view.contains(document.activeElement)) return;
    event.preventDefault();
    zoomBy(2 ** clamp(-event.deltaY / (event.deltaMode ? 6 : 200), -0.5, 0.5), ...place(event));
  };
  view.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
}

for (const menu of all(".panel > select")) {
  menu.onchange = () => {
    all(".layer", menu.parentNode).forEach((layer, place) => (layer.hidden = place !== menu.selectedIndex));
    draw();
  };
}

function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

// Gives a function that shows an indexed PNG with its palette, from some entry on, set to its first colour.
function eraser(image) {
  const text = atob(image.src.split(",")[1]);
  const palette = text.indexOf("PLTE") + 4;
  const png = Uint8Array.from(text, (letter) => letter.charCodeAt(0));
  return (from) => {
    const bytes = png.slice();
    for (let entry = from; entry < 256; entry++) bytes.copyWithin(palette + 3 * entry, palette, palette + 3);
    new DataView(bytes.buffer).setUint32(palette + 768, crc32(bytes.subarray(palette - 4, palette + 768)));
    const earlier = image.src;
    image.src = URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
    setTimeout(() => URL.revokeObjectURL(earlier), 1000);
  };
}

// A timeline is one picture with a palette entry for each date, so its size does not grow with them.
for (const timeline of all(".timeline")) {
  const [play, slider, label] = timeline.children;
  const erasers = all("img", timeline.parentNode).map(eraser);
  const dates = ["start", ...all("li", timeline).map((date) => date.textContent)];
  let timer;

  const show = () => {
    for (const erase of erasers) erase(+timeline.dataset.first + slider.valueAsNumber);
    label.value = slider.ariaValueText = dates[slider.value];
  };
  const stop = () => {
    timer = clearInterval(timer);
    play.textContent = "Play";
  };
  slider.oninput = () => (stop(), show());
  play.onclick = () => {
    if (timer) return stop();
    if (slider.value === slider.max) slider.value = 0;
    show();
    play.textContent = "Pause";
    timer = setInterval(() => {
      slider.stepUp();
      show();
      if (slider.value === slider.max) stop();
    }, clamp(6000 / dates.length, 100, 800));
  };
  label.value = dates.at(-1);
  timeline.hidden = false;
}

onload = onresize = draw;
