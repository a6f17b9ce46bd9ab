// The geometry and the materials of each kind of shape, by three.js.
'use strict';

const vectorAt = (numbers, offset = 0) => new THREE.Vector3().fromArray(numbers, offset);

/** The seven numbers from `offset` are a position and a quaternion. */
function poseMatrix(numbers, offset = 0, scale = [1, 1, 1]) {
  const turn = new THREE.Quaternion().fromArray(numbers, offset + 3);
  return new THREE.Matrix4().compose(vectorAt(numbers, offset), turn, vectorAt(scale));
}

function geometryOf({kind, radius, half: [x, y, z], mesh, bodies}, {meshes, planar}) {
  const sides = bodies.length > 200 ? 8 : 32;
  if (kind === 'mesh') {
    const geometry = new THREE.BufferGeometry().setAttribute(
      'position',
      new THREE.BufferAttribute(meshes[mesh].vertices, 3),
    );
    geometry.setIndex(new THREE.BufferAttribute(meshes[mesh].triangles, 1));
    return geometry;
  }
  if (kind === 'box') return new THREE.BoxBufferGeometry(2 * x, 2 * y, 2 * (planar ? Math.min(x, y) : z));
  if (kind === 'cylinder') return new THREE.CylinderBufferGeometry(radius, radius, 2 * x, sides).rotateZ(Math.PI / 2);
  if (kind === 'capsule') {
    const cap = (end) =>
      new THREE.Path().absarc(0, end * x, radius, ((end - 1) * Math.PI) / 4, ((end + 1) * Math.PI) / 4).getPoints(4);
    return new THREE.LatheBufferGeometry([...cap(-1), ...cap(1)], sides).rotateZ(Math.PI / 2);
  }
  const axes = kind === 'sphere' ? [radius, radius, radius] : [x, y, z || Math.min(x, y)];
  return new THREE.SphereBufferGeometry(1, sides, sides * 0.75).rotateX(Math.PI / 2).scale(...axes);
}

/** Two grey levels in a chequerboard. */
function chequers(dark, repeats) {
  const context = Object.assign(document.createElement('canvas'), {width: 128, height: 128}).getContext('2d');
  for (const square of range(0, 4)) {
    context.fillStyle = square % 3 === 0 ? dark : '#fff';
    context.fillRect(64 * (square % 2), 64 * (square >> 1), 64, 64);
  }
  const texture = new THREE.CanvasTexture(context.canvas, undefined, THREE.RepeatWrapping, THREE.RepeatWrapping);
  texture.repeat.set(...repeats);
  return Object.assign(texture, {anisotropy: 8});
}

/** A ghost is pushed back a little, so that a solid in the same place hides it. */
function materialOf(color, ghost, more = {}) {
  const faint = {
    transparent: true,
    opacity: ghost?.opacity,
    depthWrite: false,
    polygonOffset: true,
    polygonOffsetFactor: 2,
    polygonOffsetUnits: 2,
  };
  return new THREE.MeshPhongMaterial({color: ghost?.color ?? color, specular: 0x141414, ...more, ...(ghost && faint)});
}

/** Line segments whose width is in pixels. */
class Segments extends THREE.LineSegments2 {
  constructor(count, color, linewidth, opacity = 1) {
    const ends = new Float32Array(6 * count);
    const material = new THREE.LineMaterial({color: new THREE.Color(color), linewidth, transparent: opacity < 1});
    material.uniforms.opacity.value = opacity;
    super(new THREE.LineSegmentsGeometry().setPositions(ends), material);
    Object.assign(this, {ends, frustumCulled: false});
    this.onBeforeRender = (renderer) => renderer.getSize(material.resolution);
  }

  /** Two for each segment. */
  setEnds(points) {
    points.forEach((point, k) => point.toArray(this.ends, 3 * k));
    this.geometry.maxInstancedCount = points.length / 2;
    this.geometry.attributes.instanceStart.data.needsUpdate = true;
    return this;
  }
}

/** Points whose size is in pixels. `paint` draws one, in white, on a canvas of 32 by 32. */
class Dots extends THREE.Points {
  static disc = (context) => context.fill(new Path2D('M1 16a15 15 0 1 0 30 0a15 15 0 1 0 -30 0'));
  static cross = (context) => context.stroke(new Path2D('M2 2L30 30M2 30L30 2'));

  constructor(count, color, size, paint = Dots.disc) {
    const context = Object.assign(document.createElement('canvas'), {width: 32, height: 32}).getContext('2d');
    paint(Object.assign(context, {fillStyle: '#fff', strokeStyle: '#fff', lineWidth: 6}));
    super(
      new THREE.BufferGeometry().setAttribute('position', new THREE.Float32BufferAttribute(3 * count, 3)),
      new THREE.PointsMaterial({
        color,
        size,
        sizeAttenuation: false,
        map: new THREE.CanvasTexture(context.canvas),
        alphaTest: 0.1,
      }),
    );
    this.frustumCulled = false;
  }

  setPoints(points) {
    this.geometry.attributes.position.copyVector3sArray(points).needsUpdate = true;
    this.geometry.setDrawRange(0, points.length);
    return this;
  }
}

/** Makes an object show through whatever is before it. */
function inFront(object, order = 1) {
  Object.assign(object.material, {depthTest: false, transparent: true});
  return Object.assign(object, {renderOrder: order});
}

/** The triangles that lines close, by which a cloth is drawn as a surface, and the lines that are left. */
function surfaceOf(ends) {
  const pairs = range(0, ends.length / 2).map((k) => [ends[2 * k], ends[2 * k + 1]].sort((a, b) => a - b));
  const higher = new Map();
  for (const [a, b] of pairs) higher.set(a, (higher.get(a) ?? new Set()).add(b));
  const [triangles, sides] = [[], new Set()];
  for (const [a, b] of pairs) {
    for (const c of higher.get(b) ?? []) {
      if (!higher.get(a).has(c)) continue;
      triangles.push(a, b, c);
      for (const side of [
        [a, b],
        [b, c],
        [a, c],
      ])
        sides.add(String(side));
    }
    if (triangles.length > 6 * pairs.length) break;
  }
  if (triangles.length < pairs.length || triangles.length > 6 * pairs.length) return {triangles: [], lines: ends};
  return {triangles, lines: pairs.filter((pair) => !sides.has(String(pair))).flat()};
}
