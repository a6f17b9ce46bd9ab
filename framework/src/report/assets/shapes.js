// How each kind of shape is painted.

/** A '#rrggbb' colour moved toward white (amount > 0) or black. */
function tint(color, amount) {
  const channel = (at) => {
    const level = parseInt(color.slice(at, at + 2), 16);
    return Math.round(level + Math.abs(amount) * ((amount > 0 ? 255 : 0) - level));
  };
  return `rgb(${channel(1)},${channel(3)},${channel(5)})`;
}

class Painter {
  constructor(context, camera) {
    this.context = context;
    this.camera = camera;
  }

  trace(pixels) {
    this.context.beginPath();
    for (const [x, y] of pixels) this.context.lineTo(x, y);
  }

  stroke(color, width, dashes = []) {
    Object.assign(this.context, {strokeStyle: color, lineWidth: width, lineCap: 'round', lineJoin: 'round'});
    this.context.setLineDash(dashes);
    this.context.stroke();
  }

  fill(color) {
    this.context.fillStyle = color;
    this.context.fill();
  }

  line(points, color, width, dashes) {
    this.trace(points.map((point) => this.camera.project(point)));
    this.stroke(color, width, dashes);
  }

  polygon(pixels, fill, edge, width = 1) {
    this.trace(pixels);
    this.context.closePath();
    if (fill) this.fill(fill);
    if (edge) this.stroke(edge, width);
  }

  disc([x, y], radius, fill) {
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
    this.fill(fill);
  }

  text(words, x, y, align) {
    Object.assign(this.context, {font: '11px system-ui, sans-serif', fillStyle: '#66707d', textAlign: align});
    this.context.fillText(words, x, y);
  }

  /** In pixels; what is too small to see is drawn larger. */
  radiusOf(solid) {
    return Math.max(solid.radius * this.camera.scale, 2);
  }

  /** Makes the outline of a solid the current path, after `flatten` has moved each of its points. */
  traceOutline(solid, flatten = (point) => point) {
    const pixels = cornersOf(solid).map((point) => this.camera.project(flatten(point)));
    if (solid.kind === 'box') {
      this.trace(convexHull(pixels));
    } else {
      const [a, b] = [pixels[0], pixels.at(-1)];
      const angle = Math.atan2(b[1] - a[1], b[0] - a[0]) + Math.PI / 2;
      this.context.beginPath();
      this.context.arc(a[0], a[1], this.radiusOf(solid), angle, angle + Math.PI);
      this.context.arc(b[0], b[1], this.radiusOf(solid), angle + Math.PI, angle + 2 * Math.PI);
    }
    this.context.closePath();
  }

  solid(solid) {
    if (solid.kind === 'box') return this.box(solid);
    this.traceOutline(solid);
    const plain = this.camera.planar || this.radiusOf(solid) < 5;
    this.fill(plain ? tint(solid.color, 0.3) : this.shading(solid));
    this.stroke(tint(solid.color, -0.15), this.camera.planar ? 1.5 : 0.8);
    if (solid.kind === 'sphere' && solid.turns.length > 9) this.spots(solid);
  }

  shading(solid) {
    const [a, b] = [0, -1].map((k) => this.camera.project(cornersOf(solid).at(k)));
    const r = this.radiusOf(solid);
    const length = Math.hypot(b[0] - a[0], b[1] - a[1]);
    let gradient;
    if (length < 0.3 * r) {
      const [x, y] = [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
      gradient = this.context.createRadialGradient(x - 0.35 * r, y - 0.4 * r, 0.05 * r, x, y, 1.1 * r);
    } else {
      const side = (Math.sign(b[0] - a[0]) || 1) * (r / length);
      const [nx, ny] = [-(b[1] - a[1]) * side, (b[0] - a[0]) * side];
      gradient = this.context.createLinearGradient(a[0] - nx, a[1] - ny, a[0] + nx, a[1] + ny);
      gradient.addColorStop(0, tint(solid.color, 0.25));
    }
    gradient.addColorStop(length < 0.3 * r ? 0 : 0.28, tint(solid.color, 0.62));
    gradient.addColorStop(0.65, tint(solid.color, 0.15));
    gradient.addColorStop(1, tint(solid.color, -0.2));
    return gradient;
  }

  /** Marks that show a ball's spin. */
  spots({center, axes, radius, color}) {
    if (this.camera.planar) return this.line([center, along(center, axes[0], radius)], tint(color, -0.3), 1.5);
    for (let k = 0; k < 3; ++k) {
      const facing = dot(axes[k], this.camera.toward);
      if (Math.abs(facing) < 0.2) continue;
      const middle = along(center, axes[k], 0.98 * radius * Math.sign(facing));
      const rim = ring(middle, axes[(k + 1) % 3], axes[(k + 2) % 3], 0.18 * radius, 12);
      this.polygon(rim.map((point) => this.camera.project(point)), '#ffffffb0');
    }
  }

  box(box) {
    const pixels = cornersOf(box).map((point) => this.camera.project(point));
    for (let k = 0; k < 3; ++k) {
      const facing = dot(box.axes[k], this.camera.toward);
      if (Math.abs(facing) < 1e-6) continue;
      const [base, u, v] = [facing > 0 ? 1 << k : 0, 1 << (k + 1) % 3, 1 << (k + 2) % 3];
      const lit = this.camera.planar ? 0.5 : Math.sign(facing) * dot(box.axes[k], this.camera.light);
      const face = [base, base + u, base + u + v, base + v].map((corner) => pixels[corner]);
      this.polygon(face, tint(box.color, 0.55 * lit + (box.fixed ? 0.25 : 0.03)), tint(box.color, -0.2), 1.2);
    }
  }

  triangle(points, pixels, color) {
    const normal = unit(cross(minus(points[1], points[0]), minus(points[2], points[0])));
    const lit = Math.sign(dot(normal, this.camera.toward)) * dot(normal, this.camera.light);
    const shade = tint(color, 0.5 * lit + 0.1);
    this.polygon(pixels, shade, shade, 0.6);
  }

  /** The shape's shadow on a plane, under light that falls straight onto it. */
  shadow(solid, plane) {
    const drop = (point) => along(point, plane.axes[2], -dot(minus(point, plane.center), plane.axes[2]));
    const round = (point) => (solid.kind === 'box' ? [point] : ring(point, plane.axes[0], plane.axes[1], solid.radius, 24));
    const points = cornersOf(solid).map(drop).flatMap(round);
    this.polygon(convexHull(points.map((point) => this.camera.project(point))), '#1b243020');
  }

  halfPlane({center, axes}) {
    const normal = axes[2];
    const tangent = [-normal[1], normal[0], 0];
    const middle = this.camera.unproject(this.camera.width / 2, this.camera.height / 2);
    const height = dot(minus(middle, center), normal);
    const reach = (this.camera.width + this.camera.height) / this.camera.scale;
    if (height > reach) return;
    const ends = [-reach, reach].map((s) => along(along(middle, normal, -Math.max(height, -reach)), tangent, s));
    const deep = ends.map((end) => along(end, normal, -2 * reach)).reverse();
    this.polygon([...ends, ...deep].map((point) => this.camera.project(point)), '#e2e6eb');
    this.line(ends, '#6b7480', 1.5);
  }

  /** The part of a plane that lies under the motion, ruled every `spacing` metres. */
  patch({center, axes}, spacing) {
    const camera = this.camera;
    const [us, vs] = [0, 1].map((k) => {
      const middle = dot(minus(camera.center, center), axes[k]);
      const reach = Math.max(dot(camera.half, axes[k].map(Math.abs)), 0.25 * camera.size) + 0.02 * camera.size;
      const first = Math.floor((middle - reach) / spacing);
      return Array.from({length: Math.ceil((middle + reach) / spacing) - first + 1}, (_, i) => (first + i) * spacing);
    });
    const at = (u, v) => along(along(center, axes[0], u), axes[1], v);
    const corners = [at(us[0], vs[0]), at(us.at(-1), vs[0]), at(us.at(-1), vs.at(-1)), at(us[0], vs.at(-1))];
    const front = dot(axes[2], camera.toward) > 0;
    this.polygon(corners.map((point) => camera.project(point)), front ? '#dde2e890' : null, '#b4bcc6');
    if (!front) return;
    for (const u of us) this.line([at(u, vs[0]), at(u, vs.at(-1))], '#c6cdd5', 0.6);
    for (const v of vs) this.line([at(us[0], v), at(us.at(-1), v)], '#c6cdd5', 0.6);
  }

  goal(point) {
    const [x, y] = this.camera.project(point);
    for (const side of [-5, 5]) {
      this.trace([[x - 5, y - side], [x + 5, y + side]]);
      this.stroke('#1b2430', 1.8);
    }
  }
}

function ring(center, u, v, radius, count) {
  return Array.from({length: count}, (_, i) => {
    const angle = (2 * Math.PI * i) / count;
    return along(along(center, u, radius * Math.cos(angle)), v, radius * Math.sin(angle));
  });
}
