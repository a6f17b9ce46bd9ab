// The scene of three.js round the figures: its camera, lights and planes.

class Stage {
  constructor(screen, motion) {
    Object.assign(this, {screen, motion, time: 0, followed: null, scene: new THREE.Scene()});
    this.renderer = new THREE.WebGLRenderer({antialias: true, alpha: true, preserveDrawingBuffer: true});
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.shadowMap.enabled = !motion.planar;
    if (motion.planar) this.addGraphPaper();
    this.canvas = screen.appendChild(
      Object.assign(this.renderer.domElement, {id: 'stage', role: 'img', ariaLabel: 'The motion'}),
    );

    this.addFigures();
    this.addPlanes();
    this.addCamera();
    this.addLights();
    this.resize();
  }

  /** `layers` are what the reader can hide. */
  addFigures() {
    const {
      motion,
      motion: {after, before},
    } = this;
    this.figure = new Figure(motion, after);
    this.ghost = before && new Figure(motion, before, ({moves}) => moves, {opacity: 0.2});
    const targets = after.targets.map(({first, poses: own}) => {
      const poses = after.poses.start.slice();
      poses.set(own, 7 * first);
      const chosen = (group) => group.moves && group.first >= first && group.first < first + own.length / 7;
      return {poses, figure: new Figure(motion, after, chosen, {opacity: 0.3, color: '#e6a700'}).pose(poses)};
    });
    const goals = range(0, motion.goals.length / 3).map((k) => vectorAt(motion.goals, 3 * k));

    this.bounds = new THREE.Box3().setFromPoints(goals);
    for (const {figure, poses} of targets) figure.grow(this.bounds, poses);
    for (const figure of [this.figure, this.ghost].filter(Boolean)) {
      const samples = clamp(Math.round(3e5 / figure.take.poses.start.length), 2, 60);
      for (const k of range(0, samples + 1))
        figure.grow(this.bounds, posesAt(figure.take, (k * motion.duration) / samples));
    }
    if (this.bounds.isEmpty()) this.bounds.expandByPoint(new THREE.Vector3());
    if (motion.planar) this.bounds.min.z = this.bounds.max.z = 0;
    if (this.bounds.min.equals(this.bounds.max)) this.bounds.expandByScalar(0.5);
    this.size = this.bounds.min.distanceTo(this.bounds.max);

    const grouped = (objects) => new THREE.Group().add(...objects);
    this.layers = {};
    if (after.trails.length > 0) this.layers.paths = trailsOf(after, 1.6, 0.7);
    if (before) this.layers['first guess'] = grouped([this.ghost, trailsOf(before, 1, 0.3)]);
    const wanted = targets.map(({figure}) => figure);
    if (goals.length > 0)
      wanted.push(
        inFront(new Dots(goals.length, '#1b2430', goals.length > 8 ? 8 : 13, Dots.cross).setPoints(goals), 2),
      );
    if (wanted.length > 0) this.layers.target = grouped(wanted);
    if (after.contacts?.some((frame) => frame.length > 0)) this.layers.contacts = new Contacts(after, 0.07 * this.size);
    this.scene.add(this.figure, ...Object.values(this.layers));
  }

  /** In a planar scene the solid side of each. In space a patch under the motion, which cannot be seen from behind. */
  addPlanes() {
    const {after, planar} = this.motion;
    const centre = this.bounds.getCenter(new THREE.Vector3());
    const planes = after.solids
      .filter(({kind}) => kind === 'plane')
      .map(({bodies, pose}) => poseMatrix(after.poses.start, 7 * bodies[0]).multiply(poseMatrix(pose)));
    for (const pose of planes) {
      const below = centre.clone().applyMatrix4(new THREE.Matrix4().getInverse(pose));
      if (below.z < 1.5 * this.size) this.bounds.expandByPoint(below.setZ(0).applyMatrix4(pose));
    }
    this.size = this.bounds.min.distanceTo(this.bounds.max);
    this.square = planes.length > 0 && !planar && roundStep(this.size / 16);
    for (const pose of planes) {
      const {min, max} = this.bounds
        .clone()
        .expandByScalar((planar ? 20 : 0.15) * this.size)
        .applyMatrix4(new THREE.Matrix4().getInverse(pose));
      const onPlane = (...point) => vectorAt(point).applyMatrix4(pose);
      if (planar) {
        const corners = [
          onPlane(min.x, 0, 0),
          onPlane(max.x, 0, 0),
          onPlane(max.x, 0, min.z),
          onPlane(min.x, 0, min.z),
        ];
        const side = new THREE.ShapeBufferGeometry(new THREE.Shape(corners.map(({x, y}) => new THREE.Vector2(x, y))));
        this.scene.add(
          new THREE.Mesh(side.translate(0, 0, -this.size), new THREE.MeshBasicMaterial({color: '#e2e6eb'})),
        );
        this.scene.add(new Segments(1, '#6b7480', 1.5).setEnds(corners.slice(0, 2)));
        continue;
      }
      const pair = 2 * this.square;
      const {x, y} = max.divideScalar(pair).ceil().sub(min.divideScalar(pair).floor());
      const patch = new THREE.PlaneBufferGeometry(x, y).translate(min.x + x / 2, min.y + y / 2, 0).scale(pair, pair, 1);
      const material = materialOf('#d3d8df', null, {
        map: chequers('#f2f2f2', [x, y]),
        specular: 0,
        polygonOffset: true,
        polygonOffsetFactor: 3,
        polygonOffsetUnits: 3,
      });
      const floor = Object.assign(new THREE.Mesh(patch, material), {receiveShadow: true});
      pose.decompose(floor.position, floor.quaternion, floor.scale);
      this.scene.add(floor);
    }
  }

  /** An empty chart behind a planar scene gives it a grid and numbered axes. */
  addGraphPaper() {
    const paper = element('div', this.screen, {id: 'paper'});
    const scales = {x: axisOptions({label: 'x (m)'}), y: axisOptions({label: 'y (m)'})};
    scales.y.afterFit = (axis) => (axis.width = 64);
    scales.x.afterFit = (axis) => Object.assign(axis, {paddingLeft: 0, paddingRight: 0});
    const layout = {autoPadding: false, padding: {top: 14, right: 18}};
    this.paper = new Chart(element('canvas', paper), {
      type: 'scatter',
      options: {scales, layout, responsive: false, events: []},
    });
  }

  addCamera() {
    const {planar, up} = this.motion;
    this.camera = planar ? new THREE.OrthographicCamera() : new THREE.PerspectiveCamera(30);
    this.camera.up.set(0, 0, 0).setComponent(up, 1);
    this.controls = Object.assign(new THREE.OrbitControls(this.camera, this.canvas), {
      enableKeys: false,
      screenSpacePanning: true,
    });
    if (planar) {
      this.controls.enableRotate = false;
      this.controls.mouseButtons.LEFT = THREE.MOUSE.PAN;
      this.controls.touches.ONE = THREE.TOUCH.PAN;
    }
    this.controls.addEventListener('change', () => this.render());
    this.canvas.addEventListener('dblclick', () => this.fit());
    const across = new THREE.Vector3().setComponent(up === 0 ? 1 : 0, 1);
    this.toViewer = across.clone().cross(this.camera.up);
    if (!planar) this.toViewer.applyAxisAngle(across, -0.4).applyAxisAngle(this.camera.up, 0.5);
  }

  addLights() {
    const sun = new THREE.DirectionalLight('#fff', this.motion.planar ? 0 : 0.3);
    this.bounds.getCenter(sun.target.position);
    sun.position
      .copy(this.toViewer)
      .multiplyScalar(0.2)
      .add(this.camera.up)
      .setLength(this.size)
      .add(sun.target.position);
    const reach = 0.6 * this.size;
    Object.assign(sun.shadow.camera, {
      left: -reach,
      right: reach,
      top: reach,
      bottom: -reach,
      near: 0,
      far: 3 * this.size,
    });
    sun.shadow.mapSize.set(2048, 2048);
    sun.castShadow = true;
    const lamp = new THREE.DirectionalLight('#fff', 0.45);
    lamp.position.set(-0.3, 0.3, 1);
    this.camera.add(lamp, lamp.target);
    this.scene.add(sun, sun.target, this.camera, new THREE.AmbientLight('#fff', this.motion.planar ? 0.62 : 0.52));
  }

  resize() {
    const {clientWidth, clientHeight} = this.screen;
    this.paper?.resize(clientWidth, clientHeight);
    const {left, top, width, height} = this.paper?.chartArea ?? {
      left: 0,
      top: 0,
      width: clientWidth,
      height: clientHeight,
    };
    Object.assign(this.canvas.style, {left: `${left}px`, top: `${top}px`});
    this.renderer.setSize(width, height);
    this.aspect = width / height;
    this.fit();
  }

  /** Keeps a group of bodies in the middle, and all of its model in sight. With null, the whole motion. */
  follow(group) {
    this.followed = group;
    this.fit();
  }

  middleOf({first, count}, poses) {
    const sum = new THREE.Vector3();
    for (const body of range(first, count)) sum.add(vectorAt(poses, 7 * body));
    return sum.divideScalar(count);
  }

  fit() {
    const {
      camera,
      controls,
      followed,
      motion: {after, planar},
    } = this;
    let box = this.bounds;
    if (followed) {
      const poses = posesAt(after, this.time);
      const model = after.groups.filter(({name, moves}) => moves && name.split('.')[0] === followed.name.split('.')[0]);
      const bodies = new Set(model.flatMap(({first, count}) => range(first, count)));
      box = this.figure.grow(new THREE.Box3(), poses, (body) => bodies.has(body));
      const size = Math.max(box.getSize(new THREE.Vector3()).length(), 0.02 * this.size);
      this.anchor = this.middleOf(followed, poses);
      box.setFromCenterAndSize(
        this.anchor,
        vectorAt([size, size, size]).multiplyScalar(planar || bodies.size === 1 ? 2 : 0.9),
      );
    }
    box.getCenter(controls.target);
    camera.position.copy(controls.target).add(this.toViewer);
    camera.lookAt(controls.target);
    const [half, fromWorld] = [box.getSize(new THREE.Vector3()).divideScalar(2), camera.quaternion.clone().inverse()];
    const corners = range(0, 8).map((k) =>
      vectorAt([1, 2, 4].map((bit) => (k & bit ? 1 : -1)))
        .multiply(half)
        .applyQuaternion(fromWorld),
    );
    const heightFor = ({x, y}) => 1.08 * Math.max(Math.abs(y), Math.abs(x) / this.aspect) + 0.01 * half.length();
    const height = Math.max(...corners.map(heightFor));
    const distance = planar
      ? 2 * this.size
      : Math.max(...corners.map((corner) => corner.z + heightFor(corner) / Math.tan(Math.PI / 12)));
    camera.position.copy(controls.target).addScaledVector(this.toViewer, distance);
    Object.assign(camera, {
      zoom: 1,
      aspect: this.aspect,
      left: -height * this.aspect,
      right: height * this.aspect,
      top: height,
      bottom: -height,
    });
    controls.update();
    this.render();
  }

  draw(time) {
    this.time = time;
    const poses = posesAt(this.motion.after, time);
    this.figure.pose(poses);
    this.ghost?.pose(posesAt(this.motion.before, time));
    if (this.followed) {
      const shift = this.middleOf(this.followed, poses).sub(this.anchor);
      for (const point of [this.anchor, this.controls.target, this.camera.position]) point.add(shift);
    }
    this.render();
  }

  render() {
    const {camera, controls, paper} = this;
    const distance = camera.position.distanceTo(controls.target);
    Object.assign(camera, {near: distance / 50, far: distance + 3 * this.size}).updateProjectionMatrix();
    this.layers.contacts?.show(this.time, camera.getWorldDirection(new THREE.Vector3()));
    this.renderer.render(this.scene, camera);
    const [lower, upper] = [-1, 1].map((side) => vectorAt([side, side, 0]).unproject(camera));
    if (!paper || (paper.scales.x.min === lower.x && paper.scales.y.max === upper.y)) return;
    for (const axis of ['x', 'y']) Object.assign(paper.options.scales[axis], {min: lower[axis], max: upper[axis]});
    paper.update();
  }
}
