// An orthographic view that keeps the whole motion in sight, and the gestures that move it.

class Camera {
  /** `up` is the index of the vertical axis, and `bounds` two opposite corners of what is to be seen. */
  constructor(planar, up, bounds) {
    this.planar = planar;
    [this.first, this.second, this.vertical] = [
      [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
      [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
      [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    ][up];
    this.half = scaled(minus(bounds[1], bounds[0]), 0.5);
    this.center = along(bounds[0], this.half, 1);
    this.size = 2 * Math.max(...this.half) || 1;
    this.reset();
  }

  reset() {
    Object.assign(this, {azimuth: 0.5, elevation: 0.4, zoom: 1, pan: [0, 0], width: 0});
  }

  /** To be called before drawing. The scale is chosen anew only when the size changes, so turning does not zoom. */
  aim(width, height) {
    const [azimuth, elevation] = this.planar ? [0, 0] : [this.azimuth, this.elevation];
    const level = (a, b) => along(scaled(this.first, a), this.second, b);
    const away = level(-Math.sin(azimuth), Math.cos(azimuth));
    this.right = level(Math.cos(azimuth), Math.sin(azimuth));
    this.up = along(scaled(this.vertical, Math.cos(elevation)), away, Math.sin(elevation));
    this.toward = cross(this.right, this.up);
    this.light = unit(along(along(this.up, this.toward, 0.9), this.right, -0.45));
    if (width !== this.width || height !== this.height) {
      const span = (axis) => 2 * dot(this.half, axis.map(Math.abs)) + 0.04 * this.size;
      this.fit = Math.min((width - 70) / span(this.right), (height - 70) / span(this.up));
      Object.assign(this, {width, height});
    }
    this.scale = this.fit * this.zoom;
  }

  /** [x, y] in pixels, then the distance toward the viewer in metres. */
  project(point) {
    const d = minus(point, this.center);
    return [
      this.width / 2 + this.scale * (dot(d, this.right) + this.pan[0]),
      this.height / 2 - this.scale * (dot(d, this.up) + this.pan[1]),
      dot(d, this.toward),
    ];
  }

  /** The point under a pixel, at the depth of the centre. */
  unproject(x, y) {
    const across = along(this.center, this.right, (x - this.width / 2) / this.scale - this.pan[0]);
    return along(across, this.up, (this.height / 2 - y) / this.scale - this.pan[1]);
  }

  drag(dx, dy, panning) {
    if (this.planar || panning) {
      this.pan = [this.pan[0] + dx / this.scale, this.pan[1] - dy / this.scale];
    } else {
      this.azimuth -= dx / 150;
      this.elevation = clamp(this.elevation + dy / 150, -Math.PI / 2, Math.PI / 2);
    }
  }

  magnify(factor) {
    this.zoom = clamp(this.zoom * factor, 0.1, 1000);
  }

  listen(canvas, redraw) {
    const on = (name, handle) =>
      canvas.addEventListener(name, (event) => {
        if (handle(event) === false) return;
        event.preventDefault();
        redraw();
      }, {passive: false});
    let last = null;
    canvas.addEventListener('pointerdown', (event) => {
      last = event;
      if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('lostpointercapture', () => (last = null));
    on('pointermove', (event) => {
      if (last === null) return false;
      this.drag(event.clientX - last.clientX, event.clientY - last.clientY, event.shiftKey);
      last = event;
    });
    // A plain wheel scrolls the page. A pinch on a touchpad arrives with ctrlKey set.
    on('wheel', (event) => (event.ctrlKey || event.metaKey) && this.magnify(Math.exp(-clamp(event.deltaY, -40, 40) / 150)));
    on('dblclick', () => this.reset());
    on('keydown', (event) => {
      const step = {ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20]}[event.key];
      return step !== undefined && this.drag(...step, event.shiftKey);
    });
  }
}
