// The time slider and the buttons, which drive the stage, the films of grids and the plots' cursor.

class Player {
  constructor(motion, plots) {
    Object.assign(this, {motion, plots, time: 0, playing: false, films: []});
    this.frames = motion.after?.time ?? motion.films.reduce((a, b) => (a.time.length > b.time.length ? a : b)).time;
    if (motion.after) this.addStage();
    if (motion.films.length > 0) this.addFilms();
    this.addSpeeds();
    this.addPathField();
    this.listen();

    // report.html#t=0.25 opens at that time.
    const asked = Number(/^#t=(.+)$/.exec(location.hash)?.[1]);
    this.seek(asked || 0);
    if (Number.isNaN(asked) && !matchMedia('(prefers-reduced-motion: reduce)').matches) this.play(true);
    byId('player').dataset.state = 'ready';
  }

  listen() {
    const {frames, motion} = this;
    const slider = Object.assign(byId('time'), {min: 0, max: frames.length - 1});
    const step = (by) => {
      const {frame, blend} = frameAt(frames, this.time);
      this.seek(frames[clamp(frame + (by < 0 && blend > 1e-6 ? 0 : by), 0, frames.length - 1)]);
    };
    slider.addEventListener('input', () => this.seek(frames[slider.value]));
    byId('play').addEventListener('click', () => this.play(!this.playing));
    byId('back').addEventListener('click', () => step(-1));
    byId('forward').addEventListener('click', () => step(1));
    document.addEventListener('keydown', (event) => {
      const by = {ArrowLeft: -1, ArrowRight: 1}[event.key];
      if (by && !event.altKey && !event.target.matches('input:not([type=checkbox]), select')) step(by);
    });
    for (const time of motion.impacts) element('span', byId('ticks')).style.left = `${(100 * time) / motion.duration}%`;
    for (const row of document.querySelectorAll('tr[data-time]')) {
      row.addEventListener('click', () => {
        this.seek(Number(row.dataset.time));
        byId('player').scrollIntoView({behavior: 'smooth', block: 'nearest'});
      });
    }
    for (const plot of this.plots) plot.listen((time) => this.seek(time));
  }

  addStage() {
    const screen = element('div', byId('screen'), {id: 'view'});
    if (!document.createElement('canvas').getContext('webgl')) {
      screen.replaceWith(
        'The animation needs WebGL, which is off in this browser. The file paths.svg shows the motion.',
      );
      return;
    }
    const stage = (this.stage = new Stage(screen, this.motion));
    window.addEventListener('resize', () => stage.resize());

    const addSwitch = (name, checked, set) => {
      const label = element('label', byId('options'));
      element('input', label, {type: 'checkbox', name, checked}).addEventListener('change', (event) => {
        set(event.target.checked);
        stage.render();
      });
      label.append(name);
    };
    for (const [name, layer] of Object.entries(stage.layers)) addSwitch(name, true, (shown) => (layer.visible = shown));
    if (this.motion.after.solids.some(({covered}) => covered)) {
      addSwitch('collision shapes', false, (shown) => stage.figure.showCollisionShapes(shown));
    }
    const moving = this.motion.after.groups.filter(({moves}) => moves);
    const follow = element('select', element('label', byId('options'), {className: 'right', textContent: 'follow '}), {
      id: 'follow',
    });
    for (const textContent of ['nothing', ...moving.map(({name}) => name)]) element('option', follow, {textContent});
    follow.addEventListener('change', () => stage.follow(moving[follow.selectedIndex - 1]));
    element('button', byId('options'), {type: 'button', textContent: 'Fit'}).addEventListener('click', () =>
      stage.fit(),
    );
    this.addKeys(moving);
  }

  addKeys(moving) {
    const {contacts} = this.stage.layers;
    const owners = [...new Map(moving.map(({name, color}) => [name.split('.')[0], color]))];
    const ownColors = this.motion.after.solids.some(({color}) => color);
    for (const [name, color] of [
      ...(ownColors ? [] : owners.slice(0, 16)),
      ...Object.entries(contacts ? Contacts.colors : {}),
    ]) {
      const key = element('span', byId('keys'));
      element('span', key, {className: 'swatch'}).style.background = color;
      key.append(name);
    }
    const hints = [
      contacts && `arrows: ${numberText(contacts.length / contacts.usual, 2)} m per N`,
      this.stage.square && `squares: ${numberText(this.stage.square)} m`,
      this.motion.planar ? 'drag to move' : `${'xyz'[this.motion.up]} is up · drag to turn`,
    ];
    element('span', byId('keys'), {className: 'right', textContent: hints.filter(Boolean).join(' · ')});
  }

  addFilms() {
    const row = element('div', byId('screen'), {className: 'films'});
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
      element('option', byId('speed'), {value: speed, textContent: `${speed}×`, selected: speed === usual});
    }
  }

  addPathField() {
    for (const {path, plot} of this.motion.paths) if (plot) element('option', byId('paths'), {value: path});
    byId('adder').addEventListener('submit', (event) => {
      event.preventDefault();
      const plot = plotOfPath(this.motion.paths, byId('path').value.trim());
      byId('answer').textContent = typeof plot === 'string' ? plot : '';
      if (typeof plot === 'string') return;
      byId('path').value = '';
      const card = element('figure', byId('blocks'), {className: 'card plot'});
      byId('blocks').prepend(card);
      const view = new PlotView(card, plot);
      view.listen((time) => this.seek(time));
      view.moveCursor(this.time);
      this.plots.push(view);
      element('button', element('figcaption', card), {type: 'button', textContent: 'Remove'}).addEventListener(
        'click',
        () => {
          this.plots.splice(this.plots.indexOf(view), 1);
          view.chart.destroy();
          card.remove();
        },
      );
      card.scrollIntoView({block: 'nearest'});
    });
  }

  seek(time) {
    this.play(false);
    this.time = clamp(time, 0, this.motion.duration);
    this.draw();
  }

  play(playing) {
    this.playing = playing;
    byId('play').textContent = playing ? 'Pause' : 'Play';
    cancelAnimationFrame(this.request);
    if (!playing) return;
    let elapsed = this.time < this.motion.duration ? this.time : 0;
    let last = null;
    const advance = (now) => {
      const speed = Number(byId('speed').value);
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
    byId('time').value = frameAt(this.frames, time).frame;
    byId('clock').textContent = `${time.toFixed(clamp(3 - Math.floor(Math.log10(motion.duration)), 1, 12))} s`;
    this.stage?.draw(time);
    for (const plot of this.plots) plot.moveCursor(time);
    for (const film of this.films) {
      const {frame} = frameAt(film.time, time);
      if (frame !== film.shown) film.image.src = film.frames[frame];
      film.shown = frame;
    }
  }
}

// The plots go beside the player, unless that would cut off a table.
document.body.classList.toggle('two-columns', Boolean(byId('motion') && document.querySelector('#blocks > .card')));
if ([...document.querySelectorAll('.scroll')].some((table) => table.scrollWidth > table.clientWidth)) {
  document.body.classList.remove('two-columns');
}
const plots = [...document.querySelectorAll('.plot')].map(
  (card) => new PlotView(card, readData(card.querySelector('script'))),
);
const player = byId('motion') && new Player(readData(byId('motion')), plots);
