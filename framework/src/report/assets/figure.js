// The bodies of one rollout, as objects of three.js that can be put in any pose.

/** Seven numbers for each body at this time. */
function posesAt({time: times, poses: {start, changing, rows}}, time) {
  const {frame, next, blend} = frameAt(times, time);
  const [now, then] = [frame, next].map((row) => {
    const poses = start.slice();
    changing.forEach((index, k) => (poses[index] = rows[row * changing.length + k]));
    return poses;
  });
  for (let at = 0; at < now.length && blend > 0; at += 7) {
    for (let k = at; k < at + 3; ++k) now[k] += blend * (then[k] - now[k]);
    THREE.Quaternion.slerpFlat(now, at + 3, now, at + 3, then, at + 3, blend);
  }
  return now;
}

class Figure extends THREE.Group {
  /** Of the groups of bodies that `chosen` accepts. A `ghost` has an opacity, and may have a colour. */
  constructor(motion, take, chosen = () => true, ghost = null) {
    super();
    Object.assign(this, {motion, take, ghost, solids: [], movers: []});
    const groups = take.groups.filter(chosen);
    const groupOf = new Map(groups.flatMap((group) => range(group.first, group.count).map((body) => [body, group])));
    const withVisuals = new Set(take.solids.filter(({covered}) => covered).map(({bodies}) => bodies[0]));
    for (const solid of take.solids) {
      const group = groupOf.get(solid.bodies[0]);
      if (group && solid.kind !== 'plane')
        this.addSolid(solid, group, !solid.covered && withVisuals.has(solid.bodies[0]));
    }
    for (const group of groups) this.addLinesAndDots(group);
    this.dots = groups.flatMap(({dots}) => [...dots]);
    this.showCollisionShapes(false);
  }

  addSolid(solid, group, visual) {
    const {planar} = this.motion;
    const color = solid.color
      ? new THREE.Color(...solid.color)
      : new THREE.Color(group.color).lerp(new THREE.Color('#fff'), 0.2);
    const more = solid.kind === 'mesh' ? {flatShading: true, side: THREE.DoubleSide} : {};
    // A ball's pattern shows its spin.
    if (solid.kind === 'sphere' && solid.bodies.length === 1 && group.moves && !this.ghost)
      more.map = chequers('#c4c4c4', [2, 1]);
    const geometry = geometryOf(solid, this.motion);
    const mesh = new THREE.InstancedMesh(geometry, materialOf(color, this.ghost, more), solid.bodies.length);
    this.add(Object.assign(mesh, {frustumCulled: false, castShadow: !this.ghost, receiveShadow: !group.moves}));
    const local = poseMatrix(solid.pose, 0, solid.scale);
    geometry.computeBoundingBox();
    this.solids.push({...solid, visual, mesh, box: geometry.boundingBox.clone().applyMatrix4(local)});
    this.movers.push((poses) => {
      solid.bodies.forEach((body, k) => {
        const matrix = poseMatrix(poses, 7 * body).multiply(local);
        if (planar) matrix.elements[14] = 0;
        mesh.setMatrixAt(k, matrix);
      });
      mesh.instanceMatrix.needsUpdate = true;
    });
  }

  addLinesAndDots({color: own, lines: ends, dots}) {
    const {
      ghost,
      motion: {planar},
    } = this;
    const color = ghost?.color ?? own;
    const points = (poses, bodies) => Array.from(bodies, (body) => vectorAt(poses, 7 * body));
    const show = (object, move) => {
      this.add(planar && !ghost ? inFront(object) : object);
      this.movers.push(move);
    };
    const {triangles, lines} = planar || ends.length < 300 ? {triangles: [], lines: ends} : surfaceOf(ends);
    if (triangles.length > 0) {
      const corners = new THREE.Float32BufferAttribute(3 * triangles.length, 3);
      const material = materialOf(color, ghost && {...ghost, opacity: ghost.opacity / 2}, {
        flatShading: true,
        side: THREE.DoubleSide,
      });
      const cloth = new THREE.Mesh(new THREE.BufferGeometry().setAttribute('position', corners), material);
      Object.assign(cloth, {frustumCulled: false, castShadow: !ghost});
      show(cloth, (poses) => (corners.copyVector3sArray(points(poses, triangles)).needsUpdate = true));
    }
    if (lines.length > 0) {
      const segments = new Segments(
        lines.length / 2,
        color,
        ends.length > 800 ? 0.8 : ends.length > 40 ? 1.5 : 3,
        ghost?.opacity,
      );
      show(segments, (poses) => segments.setEnds(points(poses, lines)));
    }
    if (dots.length > 0 && (dots.length <= 300 || ends.length === 0)) {
      const marks = new Dots(dots.length, color, dots.length > 40 ? 5 : 8);
      if (ghost) Object.assign(marks.material, {transparent: true, opacity: ghost.opacity, alphaTest: 0.05});
      show(marks, (poses) => marks.setPoints(points(poses, dots)));
    }
  }

  /** In place of the visuals. */
  showCollisionShapes(shown) {
    for (const {mesh, covered, visual} of this.solids) mesh.visible = shown ? !visual : !covered;
  }

  pose(poses) {
    for (const move of this.movers) move(poses);
    return this;
  }

  /** Grows `bounds` round the bodies that `chosen` accepts. */
  grow(bounds, poses, chosen = () => true) {
    for (const body of this.dots.filter(chosen)) bounds.expandByPoint(vectorAt(poses, 7 * body));
    for (const {kind, bodies, box} of this.solids) {
      for (const body of bodies.filter(chosen)) {
        const turned = box.clone().applyMatrix4(poseMatrix(poses, 7 * body));
        const centre = turned.getCenter(new THREE.Vector3());
        bounds.union(
          kind === 'sphere' ? turned.setFromCenterAndSize(centre, box.getSize(new THREE.Vector3())) : turned,
        );
      }
    }
    return bounds;
  }
}

function trailsOf(take, width, opacity) {
  const trails = new THREE.Group();
  for (const {color, points} of take.trails) {
    const ends = range(0, points.length / 3 - 1).flatMap((k) => [vectorAt(points, 3 * k), vectorAt(points, 3 * k + 3)]);
    trails.add(new Segments(ends.length / 2, color, width, opacity).setEnds(ends));
  }
  return trails;
}

/** A dot and an arrow for each contact. A row of `take.contacts` has its point, its force, and 1 if it sticks. */
class Contacts extends THREE.Group {
  static colors = {sticks: '#00803c', slips: '#e0200a'};

  /** An arrow of `length` stands for a usual force. One of an impact is cut off at three times that. */
  constructor({contacts, time}, length) {
    super();
    this.frames = contacts.map((numbers) =>
      range(0, numbers.length / 7).map((k) => ({
        point: vectorAt(numbers, 7 * k),
        force: vectorAt(numbers, 7 * k + 3),
        sticks: numbers[7 * k + 6] > 0,
      })),
    );
    const largest = this.frames
      .filter((all) => all.length > 0)
      .map((all) => Math.max(...all.map(({force}) => force.length())));
    Object.assign(this, {time, length, usual: roundStep(largest.sort((a, b) => a - b)[largest.length >> 1] || 1)});
    const most = Math.max(...this.frames.map((all) => all.length));
    this.kinds = Object.entries(Contacts.colors).map(([name, color]) => {
      const [dots, arrows] = [new Dots(most, color, 9), new Segments(3 * most, color, 2)];
      this.add(inFront(dots, 3), inFront(arrows, 3));
      return {sticks: name === 'sticks', dots, arrows};
    });
  }

  show(time, toViewer) {
    const all = this.frames[frameAt(this.time, time).frame];
    for (const {sticks, dots, arrows} of this.kinds) {
      const own = all.filter((contact) => contact.sticks === sticks);
      dots.setPoints(own.map(({point}) => point));
      arrows.setEnds(
        own.flatMap(({point, force}) => {
          const arrow = force
            .clone()
            .multiplyScalar(this.length / this.usual)
            .clampLength(0, 3 * this.length);
          const tip = point.clone().add(arrow);
          const head = arrow.clampLength(0, 0.6 * this.length).multiplyScalar(0.25);
          const barb = (side) =>
            head
              .clone()
              .cross(toViewer)
              .setLength(0.45 * side * head.length())
              .add(tip)
              .sub(head);
          return [point, tip, tip, barb(-1), tip, barb(1)];
        }),
      );
    }
  }
}
