// One instant of the motion on a canvas, painted from the back to the front.

/** 1, 2 or 5 times a power of ten, near `rough`. */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => rough < 1.5 * factor * power) || 10);
}

class Stage {
  constructor(canvas, motion) {
    this.canvas = canvas;
    this.motion = motion;
    this.after = new Take(motion.after, motion.planar);
    this.before = motion.before && new Take(motion.before, motion.planar);
    this.shown = {before: true, paths: true};

    const bounds = [Array(3).fill(Infinity), Array(3).fill(-Infinity)];
    for (const take of [this.after, this.before]) take?.grow(bounds);
    for (const goal of motion.goals) growBounds(bounds, goal, 0);
    if (bounds[0][0] === Infinity) growBounds(bounds, [0, 0, 0], 1);
    this.includeNearPlanes(bounds);
    if (motion.planar) bounds[0][2] = bounds[1][2] = 0;
    this.camera = new Camera(motion.planar, motion.up, bounds);
    this.painter = new Painter(canvas.getContext('2d'), this.camera);
  }

  includeNearPlanes(bounds) {
    const diagonal = minus(bounds[1], bounds[0]);
    const middle = along(bounds[0], diagonal, 0.5);
    for (const {center, axes} of this.after.pose(0).solids.filter((solid) => solid.kind === 'plane')) {
      const height = dot(minus(middle, center), axes[2]);
      if (height < 1.5 * Math.hypot(...diagonal)) growBounds(bounds, along(middle, axes[2], -height), 0);
    }
  }

  /** An impact lights its shapes for `flash` seconds of the scene's time. */
  draw(time, flash) {
    const {canvas, camera, painter} = this;
    const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, window.devicePixelRatio || 1];
    [canvas.width, canvas.height] = [Math.round(width * ratio), Math.round(height * ratio)];
    painter.context.scale(ratio, ratio);
    camera.aim(width, height);

    const pose = this.after.pose(time);
    this.drawSurroundings(pose.solids);
    if (this.before && this.shown.before) {
      if (this.shown.paths) this.drawTrails(this.before, '70', [5, 5]);
      painter.context.globalAlpha = this.before.triangles.length > 0 ? 0.1 : 0.25;
      const earlier = this.before.pose(time);
      this.drawPose(this.before, {...earlier, solids: earlier.solids.filter((solid) => !solid.fixed)});
      painter.context.globalAlpha = 1;
    }
    if (this.shown.paths) this.drawTrails(this.after, '38');
    this.drawPose(this.after, pose, this.shown.paths ? pose.frame : 0);
    this.drawImpacts(pose.solids, time, flash);
    for (const goal of this.motion.goals) painter.goal(goal);
  }

  drawSurroundings(solids) {
    const {camera, painter} = this;
    const planes = solids.filter((solid) => solid.kind === 'plane');
    if (camera.planar) return this.drawRuled(() => planes.forEach((plane) => painter.halfPlane(plane)));
    const spacing = roundStep(camera.size / 12);
    for (const plane of planes) painter.patch(plane, spacing);
    const ground = planes.find(({axes}) => dot(axes[2], camera.vertical) > 0.5 && dot(axes[2], camera.toward) > 0);
    if (ground && solids.length <= 200) {
      for (const solid of solids) if (solid.kind !== 'plane') painter.shadow(solid, ground);
    }
    this.drawCompass();
  }

  /** Graph paper under what `drawWalls` paints, and its numbers over it. */
  drawRuled(drawWalls) {
    const {camera, painter} = this;
    const step = roundStep(90 / camera.scale);
    const [lower, upper] = [camera.unproject(0, camera.height), camera.unproject(camera.width, 0)];
    const [xs, ys] = [0, 1].map((k) => {
      const first = Math.ceil(lower[k] / step);
      const count = clamp(Math.floor(upper[k] / step) - first + 1, 0, 200);
      return Array.from({length: count}, (_, i) => Number(((first + i) * step).toPrecision(10)));
    });
    for (const x of xs) painter.line([[x, lower[1], 0], [x, upper[1], 0]], '#eceff2', 1);
    for (const y of ys) painter.line([[lower[0], y, 0], [upper[0], y, 0]], '#eceff2', 1);
    drawWalls();
    for (const x of xs) {
      const pixel = camera.project([x, 0, 0])[0];
      if (pixel > 45 && pixel < camera.width - 25) painter.text(`${x} m`, pixel, camera.height - 7, 'center');
    }
    for (const y of ys) {
      const pixel = camera.project([0, y, 0])[1];
      if (pixel > 18 && pixel < camera.height - 22) painter.text(`${y} m`, 7, pixel - 4, 'left');
    }
  }

  /** The axes' directions, and a bar for the scale. */
  drawCompass() {
    const {camera, painter} = this;
    const [x, y] = [46, camera.height - 42];
    ['x', 'y', 'z'].forEach((name, k) => {
      const tip = (length) => [x + length * camera.right[k], y - length * camera.up[k]];
      painter.trace([[x, y], tip(22)]);
      painter.stroke('#8a929c', 1.3);
      painter.text(name, tip(31)[0], tip(31)[1] + 4, 'center');
    });
    const length = roundStep(80 / camera.scale);
    const end = camera.width - 20;
    painter.trace([[end - length * camera.scale, y + 24], [end, y + 24]]);
    painter.stroke('#8a929c', 1.3);
    painter.text(`${Number(length.toPrecision(1))} m`, end, y + 17, 'right');
  }

  drawTrails(take, opacity, dashes) {
    for (const {color, points} of take.trails) this.painter.line(points, color + opacity, 1.3, dashes);
  }

  /** The trails are drawn up to frame `traced`, in short pieces, so that solids hide those behind them. */
  drawPose(take, {solids, markers}, traced = 0) {
    const {camera, painter} = this;
    const pixels = markers.map((point) => camera.project(point));
    const items = [];
    const add = (center, radius, paint, solid) => items.push({center, radius, paint, solid, at: camera.project(center)});
    const middle = (points) => points.reduce((sum, point) => along(sum, point, 1 / points.length), [0, 0, 0]);

    for (const {color, points} of take.trails) {
      for (let k = 0; k < traced; k += 3) {
        const piece = points.slice(k, Math.min(k + 3, traced) + 1);
        add(middle(piece), 0, () => painter.line(piece, tint(color, 0.25), 1.8), {kind: 'trail', fixed: true});
      }
    }
    for (const corners of take.triangles) {
      const points = corners.map((k) => markers[k]);
      add(middle(points), 0, () => painter.triangle(points, corners.map((k) => pixels[k]), take.markerColors[corners[0]]));
    }
    const width = take.lines.length > 400 ? 0.6 : take.lines.length > 20 ? 1.4 : 3;
    for (const [a, b] of take.lines) {
      add(middle([markers[a], markers[b]]), 0, () => {
        painter.trace([pixels[a], pixels[b]]);
        painter.stroke(tint(take.markerColors[a], 0.15), width);
      });
    }
    if (markers.length <= 300 || take.lines.length + take.triangles.length === 0) {
      const radius = markers.length > 40 ? 2.2 : 4;
      markers.forEach((point, k) => add(point, 0, () => painter.disc(pixels[k], radius, tint(take.markerColors[k], -0.2))));
    }
    for (const solid of solids.filter(({kind}) => kind !== 'plane')) {
      add(solid.center, solid.radius + Math.hypot(...solid.half), () => painter.solid(solid), solid);
    }
    // In the plane, obstacles and trails go under all else, and lines over the solids that they are tied to.
    const layer = ({solid}) => (solid ? (solid.fixed ? 0 : 1) : 2);
    items.sort(camera.planar ? (a, b) => layer(a) - layer(b) : (a, b) => a.at[2] - b.at[2]);
    for (const item of camera.planar ? items : this.sortedRoundBoxes(items)) item.paint();
  }

  /** Depth of centres misplaces what lies on a large box. The face that a thing is beyond says which hides which. */
  sortedRoundBoxes(items) {
    const boxes = items.filter(({solid}) => solid?.kind === 'box').sort((a, b) => a.radius - b.radius);
    for (const box of boxes.slice(-24)) {
      const {center, axes, half} = box.solid;
      const place = items.indexOf(box);
      const [behind, inFront] = [[], []];
      items.forEach((item, index) => {
        if (item === box) return;
        let front = index > place;
        const apart = Math.hypot(item.at[0] - box.at[0], item.at[1] - box.at[1]) / this.camera.scale;
        if (item.radius <= box.radius && apart < item.radius + box.radius) {
          const offsets = axes.map((axis) => dot(minus(item.center, center), axis));
          const gaps = offsets.map((offset, k) => Math.abs(offset) - half[k]);
          const k = gaps.indexOf(Math.max(...gaps));
          front = offsets[k] * dot(axes[k], this.camera.toward) > 0;
        }
        (front ? inFront : behind).push(item);
      });
      items = [...behind, box, ...inFront];
    }
    return items;
  }

  drawImpacts(solids, time, flash) {
    const glows = new Map();
    for (const impact of this.motion.impacts) {
      const age = (time - impact.time) / flash;
      if (age > -1e-6 && age < 1) for (const name of impact.between) glows.set(name, 1 - age);
    }
    for (const solid of solids) {
      if (solid.fixed || solid.kind === 'plane' || !glows.has(solid.name) || solids.length > 200) continue;
      this.painter.traceOutline(solid);
      this.painter.stroke(`rgba(245, 180, 0, ${glows.get(solid.name)})`, 4);
    }
  }
}
