// The page's data, from page_data.cpp, and small helpers. Names are only ever set as text, never as markup.
'use strict';

const byId = (id) => document.getElementById(id);
const clamp = (x, lower, upper) => Math.min(Math.max(x, lower), upper);
const range = (first, count) => Array.from({length: count}, (_, k) => first + k);

function element(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function readData(script) {
  return JSON.parse(script.textContent, (_, value) => {
    if (!value?.packed) return value;
    return new window[value.packed](Uint8Array.from(atob(value.bytes), (letter) => letter.charCodeAt(0)).buffer);
  });
}

/** The last frame that is not after `time`, and how far it is from there to the next. */
function frameAt(times, time) {
  const frame = Math.max(
    0,
    times.findLastIndex((start) => start <= time * (1 + 1e-9)),
  );
  const next = Math.min(frame + 1, times.length - 1);
  return {frame, next, blend: next > frame ? clamp((time - times[frame]) / (times[next] - times[frame]), 0, 1) : 0};
}

/** 1, 2 or 5 times a power of ten, near `rough`. */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return Number((power * ([1, 2, 5].find((factor) => rough < 1.5 * factor * power) || 10)).toPrecision(1));
}

function numberText(number, digits = 11) {
  const rounded = Number(number.toPrecision(digits));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e6);
  return plain ? String(rounded) : rounded.toExponential();
}
