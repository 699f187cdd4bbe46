"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const views = all(".view");
const menu = document.querySelector(".choice select");
const slider = document.querySelector(".timeline input");
const dates = all(".timeline li").map((date) => date.textContent);
document.body.classList.add("scripted");

// The script changes only copies, so a print has whole maps of the last date, whatever the screen shows.
function screenCopy(element) {
  const copy = element.cloneNode(true);
  element.classList.add("in-print");
  copy.classList.add("on-screen");
  return copy;
}

// Every map shows the same part of the land: a zoom, and a top left corner in fractions of the whole.
const camera = { zoom: 1, x: 0, y: 0 };
const maxZoom = Math.max(64, ...all(".land img").map((image) => image.dataset.cols / 20));

function scaleBar(view) {
  const metres = view.dataset.metres / camera.zoom;
  const power = 10 ** Math.floor(Math.log10(metres / 4));
  const length = power * ([5, 2].find((digit) => digit * power <= metres / 4) ?? 1);
  const bar = view.querySelector(".scale.on-screen");
  bar.style.width = `${(100 * length) / metres}%`;
  bar.firstChild.textContent = length >= 1000 ? `${length / 1000} km` : `${+length.toPrecision(1)} m`;
}

function draw() {
  const { zoom } = camera;
  camera.x = clamp(camera.x, 0, 1 - 1 / zoom);
  camera.y = clamp(camera.y, 0, 1 - 1 / zoom);
  document.body.classList.toggle("zoomed", zoom > 1);
  const shown = views.filter((view) => !view.closest("[hidden]"));
  for (const view of shown) {
    Object.assign(view.querySelector(".world").style, {
      left: `${-100 * camera.x * zoom}%`,
      top: `${-100 * camera.y * zoom}%`,
      width: `${100 * zoom}%`,
      height: `${100 * zoom}%`,
    });
    scaleBar(view);
  }
  const widths = shown.map((view) => view.querySelector(".land").clientWidth);
  shown.forEach((view, place) => {
    // Of two pictures, the first is an overview.
    const images = all("img:not(.in-print)", view);
    const image = images.at(widths[place] >= 1.5 * images[0].dataset.cols ? -1 : 0);
    for (const own of images) own.classList.toggle("shown", own === image);
    // Cells are sharp when magnified. When shrunk they are blended, so that none is dropped.
    image.classList.toggle("magnified", widths[place] * devicePixelRatio >= 2 * image.dataset.cols);
    recolourers.get(image)?.();
  });
}

// Keeps the land at (x, y), in fractions of the view, where it is.
function zoomBy(factor, x = 0.5, y = 0.5) {
  const zoom = clamp(camera.zoom * factor, 1, maxZoom);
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
  for (const [textContent, title, key] of [["+", "Zoom in (or Ctrl and scroll)", "+"], ["−", "Zoom out", "-"], ["⤢", "Whole map", 0]]) {
    const own = { textContent, title, ariaLabel: title, tabIndex: -1, onclick: keys[key] };
    buttons.append(Object.assign(document.createElement("button"), own));
  }
  view.append(buttons, screenCopy(view.querySelector(".scale")));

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
  // One finger scrolls the page up and down, and two move the map.
  view.addEventListener("touchmove", (event) => event.touches.length > 1 && event.cancelable && event.preventDefault(), { passive: false });
  view.ondblclick = (event) => buttons.contains(event.target) || zoomBy(2, ...place(event));
  view.onwheel = (event) => {
    // A bare wheel always scrolls the page.
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(2 ** clamp(-event.deltaY / (event.deltaMode ? 6 : 200), -0.5, 0.5), ...place(event));
  };
  view.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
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

// A map of many dates is one indexed PNG. A colour that is not yet due takes that which its cells had before.
function recolourer(image, origins) {
  const original = image.src;
  let shown = slider.max;
  let png;
  let palette;
  return () => {
    if (shown === slider.value) return;
    shown = slider.value;
    if (!png) {
      const text = atob(original.split(",")[1]);
      palette = text.indexOf("PLTE") + 4;
      png = Uint8Array.from(text, (letter) => letter.charCodeAt(0));
    }
    const bytes = png.slice();
    for (const [entry, earlier, stop] of origins) {
      if (stop > shown) bytes.copyWithin(palette + 3 * entry, palette + 3 * earlier, palette + 3 * earlier + 3);
    }
    new DataView(bytes.buffer).setUint32(palette + 768, crc32(bytes.subarray(palette - 4, palette + 768)));
    const replaced = image.src;
    image.src = URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
    setTimeout(() => URL.revokeObjectURL(replaced), 10000);
  };
}

const recolourers = new Map();
for (const layer of slider ? all("[data-origins]") : []) {
  const images = all("img", layer);
  images[0].after(screenCopy(images[0]));
  const origins = JSON.parse(layer.dataset.origins);
  for (const image of all("img:not(.in-print)", layer)) recolourers.set(image, recolourer(image, origins));
  for (const date of all(".date", layer)) date.after(screenCopy(date));
}

// Shows the maps and tables of the chosen option and date.
function follow() {
  const chosen = String(menu?.selectedIndex ?? 0);
  const stop = slider?.valueAsNumber ?? Infinity;
  for (const group of all(".panel, .parts")) {
    const members = all(".layer, .table", group);
    const own = members.filter((member) => (member.dataset.option ?? chosen) === chosen);
    // The first option has no difference from itself, so it shows those of all the others.
    group.hidden = own.length === 0 && (chosen !== "0" || group.matches(".parts"));
    const picked = own[group.querySelector("select")?.selectedIndex];
    const shown = picked ?? own.findLast((member) => member.dataset.stop <= stop) ?? own[0] ?? members[0];
    for (const member of members) member.hidden = member !== shown;
    for (const date of all(".date.on-screen", shown ?? group)) {
      date.textContent = dates[JSON.parse(shown.dataset.stops).findLast((own) => own <= stop) ?? 0];
    }
  }
  if (slider) slider.nextElementSibling.value = slider.ariaValueText = dates[stop];
  draw();
  measure();
}

for (const select of all("select")) select.onchange = follow;
for (const box of all(".switch input")) box.onchange = () => document.body.classList.toggle("bare", !box.checked);

if (slider) {
  const play = slider.previousElementSibling;
  let timer;
  const pause = () => {
    timer = clearInterval(timer);
    play.textContent = "Play";
  };
  slider.oninput = () => (pause(), follow());
  play.onclick = () => {
    if (timer) return pause();
    if (slider.value === slider.max) slider.value = 0;
    follow();
    play.textContent = "Pause";
    timer = setInterval(() => {
      slider.stepUp();
      follow();
      if (slider.value === slider.max) pause();
    }, clamp(6000 / dates.length, 100, 800));
  };
}

// What stays in view while the rest scrolls: the bar, and the columns that name a table's rows.
function measure() {
  const tables = all(".scroll table");
  const firsts = tables.map((table) => table.querySelector("th")?.getBoundingClientRect().width);
  document.documentElement.style.setProperty("--bar", `${document.querySelector(".bar").offsetHeight}px`);
  tables.forEach((table, place) => table.style.setProperty("--first", `${firsts[place]}px`));
}

onresize = follow;
follow();
