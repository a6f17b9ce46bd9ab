// The time slider and the buttons, which drive the stage and the films of grids. Names are only ever set as text.

function element(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

class Player {
  constructor(motion) {
    const byId = (id) => document.getElementById(id);
    Object.assign(this, {motion, time: 0, playing: false, slider: byId('time'), clock: byId('clock')});
    Object.assign(this, {button: byId('play'), speed: byId('speed'), films: []});
    if (motion.after) this.addStage(byId('screen'), byId('options'));
    if (motion.films.length > 0) this.addFilms(byId('screen'));
    this.addSpeeds();

    Object.assign(this.slider, {min: 0, max: motion.duration});
    this.slider.addEventListener('input', () => this.seek(Number(this.slider.value)));
    this.button.addEventListener('click', () => this.play(!this.playing));
    for (const {time} of motion.impacts) element('span', byId('ticks')).style.left = `${(100 * time) / motion.duration}%`;
    for (const row of document.querySelectorAll('tr[data-time]')) {
      row.addEventListener('click', () => {
        this.seek(Number(row.dataset.time));
        byId('player').scrollIntoView({behavior: 'smooth', block: 'nearest'});
      });
    }
    window.addEventListener('resize', () => this.draw());

    // report.html#t=0.25 opens at that time.
    const asked = Number(/^#t=(.+)$/.exec(location.hash)?.[1]);
    this.seek(asked || 0);
    if (Number.isNaN(asked) && !matchMedia('(prefers-reduced-motion: reduce)').matches) this.play(true);
    byId('player').dataset.state = 'ready';
  }

  addStage(screen, options) {
    const canvas = element('canvas', screen, {tabIndex: 0, role: 'img', ariaLabel: 'The motion'});
    this.stage = new Stage(canvas, this.motion);
    const camera = this.stage.camera;
    camera.listen(canvas, () => this.draw());

    for (const {name, color} of this.motion.owners) {
      const key = element('span', options);
      element('span', key, {className: 'swatch'}).style.background = color;
      key.append(name);
    }
    if (this.motion.goals.length > 0) element('span', options, {textContent: '× target'});
    element('span', options, {className: 'hint', textContent: this.motion.planar ? 'Drag to move' : 'Drag to turn'});
    for (const name of this.motion.before ? ['paths', 'before'] : ['paths']) {
      const label = element('label', options);
      element('input', label, {type: 'checkbox', checked: true}).addEventListener('change', (event) => {
        this.stage.shown[name] = event.target.checked;
        this.draw();
      });
      label.append(name);
    }
    const zoom = element('span', options);
    const actions = [['−', () => camera.magnify(1 / 1.4)], ['+', () => camera.magnify(1.4)], ['Fit', () => camera.reset()]];
    for (const [textContent, act] of actions) {
      element('button', zoom, {type: 'button', textContent}).addEventListener('click', () => {
        act();
        this.draw();
      });
      zoom.append(' ');
    }
  }

  addFilms(screen) {
    const row = element('div', screen, {className: 'films'});
    for (const film of this.motion.films) {
      const figure = element('figure', row);
      this.films.push({...film, image: element('img', figure, {alt: film.caption, decoding: 'sync'})});
      element('figcaption', figure, {textContent: film.caption});
    }
  }

  /** As multiples of real time. At first the motion takes a few seconds, however short or long it is. */
  addSpeeds() {
    const duration = this.motion.duration;
    const usual = duration >= 2 && duration <= 15 ? 1 : roundStep(duration / (duration < 2 ? 3 : 10));
    const speeds = new Set([0.1 * usual, 0.4 * usual, usual, 2.5 * usual, 1].map((x) => Number(x.toPrecision(2))));
    for (const speed of [...speeds].sort((a, b) => a - b)) {
      element('option', this.speed, {value: speed, textContent: `${speed}×`, selected: Math.abs(speed / usual - 1) < 1e-6});
    }
  }

  seek(time) {
    this.play(false);
    this.time = clamp(time, 0, this.motion.duration);
    this.draw();
  }

  play(playing) {
    this.playing = playing;
    this.button.textContent = playing ? 'Pause' : 'Play';
    cancelAnimationFrame(this.request);
    if (!playing) return;
    let elapsed = this.time < this.motion.duration ? this.time : 0;
    let last = null;
    const advance = (now) => {
      const speed = Number(this.speed.value);
      elapsed += speed * Math.min((now - (last ?? now)) / 1000, 0.25);
      last = now;
      // It rests on the last frame for a second.
      if (elapsed > this.motion.duration + speed) elapsed = 0;
      this.time = Math.min(elapsed, this.motion.duration);
      this.draw();
      this.request = requestAnimationFrame(advance);
    };
    this.request = requestAnimationFrame(advance);
  }

  draw() {
    const {time, motion} = this;
    this.slider.value = time;
    this.clock.textContent = `${time.toFixed(clamp(3 - Math.floor(Math.log10(motion.duration)), 1, 12))} s`;
    this.stage?.draw(time, 0.25 * Number(this.speed.value));
    for (const film of this.films) {
      const {frame} = frameAt(film.time, time);
      if (frame !== film.shown) film.image.src = film.frames[frame];
      film.shown = frame;
    }
  }
}

new Player(JSON.parse(document.getElementById('motion').textContent));
