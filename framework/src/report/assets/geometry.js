// Points as [x, y, z], and a take: the shapes of one rollout at each of its frames.
'use strict';

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const along = (p, d, s) => [p[0] + s * d[0], p[1] + s * d[1], p[2] + s * d[2]];
const minus = (a, b) => along(a, b, -1);
const scaled = (d, s) => [s * d[0], s * d[1], s * d[2]];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const unit = (a) => scaled(a, 1 / (Math.hypot(...a) || 1));
const clamp = (x, lower, upper) => Math.min(Math.max(x, lower), upper);

function readFloats(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
  return new Float32Array(bytes.buffer);
}

const pointAt = (floats, index) => [floats[3 * index], floats[3 * index + 1], floats[3 * index + 2]];

/** The last frame that is not after `time`, and how far it is from there to the next. */
function frameAt(times, time) {
  let frame = 0;
  while (frame + 1 < times.length && times[frame + 1] <= time + 1e-12) ++frame;
  const next = Math.min(frame + 1, times.length - 1);
  return {frame, next, blend: next > frame ? clamp((time - times[frame]) / (times[next] - times[frame]), 0, 1) : 0};
}

/** The points whose hull, grown by the radius, is the solid. For a box, bit k of the index is the side of axis k. */
function cornersOf(solid) {
  let corners = [solid.center];
  for (let k = 0; k < ({box: 3, capsule: 1}[solid.kind] || 0); ++k) {
    corners = [-1, 1].flatMap((side) => corners.map((p) => along(p, solid.axes[k], side * solid.half[k])));
  }
  return corners;
}

function convexHull(points) {
  const sorted = [...points].sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const turn = (o, a, b) => (a[0] - o[0]) * (b[1] - o[1]) - (a[1] - o[1]) * (b[0] - o[0]);
  const chain = (list) => {
    const kept = [];
    for (const p of list) {
      while (kept.length > 1 && turn(kept.at(-2), kept.at(-1), p) <= 0) kept.pop();
      kept.push(p);
    }
    return kept.slice(0, -1);
  };
  return [...chain(sorted), ...chain(sorted.reverse())];
}

/** The triangles that lines close, by which a cloth is drawn as a surface. */
function trianglesOf(lines, markerCount) {
  const higher = Array.from({length: markerCount}, () => new Set());
  for (const [a, b] of lines) higher[Math.min(a, b)].add(Math.max(a, b));
  const triangles = [];
  higher.forEach((near, a) => {
    for (const b of near) for (const c of higher[b]) if (near.has(c) && triangles.length <= 1e5) triangles.push([a, b, c]);
  });
  return triangles;
}

class Take {
  constructor(data, planar) {
    this.time = data.time;
    this.solids = data.solids.map((s) => ({...s, position: readFloats(s.position), turns: readFloats(s.axes)}));
    this.trails = data.trails.map(({color, position}) => {
      const floats = readFloats(position);
      return {color, points: this.time.map((_, frame) => pointAt(floats, frame))};
    });
    this.markers = readFloats(data.markers);
    this.markerColors = data.markerColors;
    this.lines = data.lines;
    const triangles = planar || this.lines.length < 150 ? [] : trianglesOf(this.lines, this.markerColors.length);
    this.triangles = triangles.length >= this.lines.length / 3 && triangles.length <= 1e5 ? triangles : [];
    if (this.triangles.length > 0) {
      const key = (a, b) => Math.min(a, b) * this.markerColors.length + Math.max(a, b);
      const covered = new Set(this.triangles.flatMap(([a, b, c]) => [key(a, b), key(b, c), key(a, c)]));
      this.lines = this.lines.filter(([a, b]) => !covered.has(key(a, b)));
    }
  }

  marker(index, frame) {
    return pointAt(this.markers, frame * this.markerColors.length + index);
  }

  /** Solids, with `center` and `axes`, and markers at this time. */
  pose(time) {
    const {frame, next, blend} = frameAt(this.time, time);
    const mix = (a, b) => along(a, minus(b, a), blend);
    const solids = this.solids.map((solid) => {
      const center = (k) => pointAt(solid.position, Math.min(k, solid.position.length / 3 - 1));
      const axis = (k, i) => pointAt(solid.turns, 3 * Math.min(k, solid.turns.length / 9 - 1) + i);
      // Blending axes would shear a solid that spins far in one frame.
      const slow = [0, 1].every((i) => dot(axis(frame, i), axis(next, i)) > 0.8);
      const axes = [0, 1, 2].map((i) => (slow ? unit(mix(axis(frame, i), axis(next, i))) : axis(frame, i)));
      return {...solid, center: mix(center(frame), center(next)), axes};
    });
    const markers = this.markerColors.map((_, i) => mix(this.marker(i, frame), this.marker(i, next)));
    return {solids, markers, frame};
  }

  /** Grows `bounds`, a pair of corners, round all that the take covers. */
  grow(bounds) {
    const stride = Math.ceil((this.time.length * (this.solids.length + this.markerColors.length)) / 5e4);
    for (let frame = this.time.length - 1 + stride; frame > 0; ) {
      frame = Math.max(0, frame - stride);
      const {solids, markers} = this.pose(this.time[frame]);
      for (const point of markers) growBounds(bounds, point, 0);
      for (const solid of solids.filter((s) => s.kind !== 'plane')) {
        for (const corner of cornersOf(solid)) growBounds(bounds, corner, solid.kind === 'box' ? 0 : solid.radius);
      }
    }
  }
}

function growBounds([lower, upper], point, radius) {
  for (let k = 0; k < 3; ++k) {
    lower[k] = Math.min(lower[k], point[k] - radius);
    upper[k] = Math.max(upper[k], point[k] + radius);
  }
}
