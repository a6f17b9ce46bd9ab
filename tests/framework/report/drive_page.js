// Appended to a report by page_test.cpp. Uses the page as a reader would, and writes what it finds into the title.
{
  const canvas = document.getElementById('stage');
  const slider = document.getElementById('time');
  const clock = () => parseFloat(document.getElementById('clock').textContent);
  const changes = (act) => {
    const earlier = canvas.toDataURL();
    act();
    return canvas.toDataURL() !== earlier;
  };
  const enter = (field, value, type) => Object.assign(field, {value}).dispatchEvent(new Event(type));
  const drag = () => {
    for (const [type, clientX] of [
      ['mousedown', 100],
      ['mousemove', 180],
      ['mouseup', 180],
    ]) {
      canvas.dispatchEvent(new MouseEvent(type, {clientX, clientY: 100, bubbles: true}));
    }
  };
  const hides = (name) => changes(() => document.querySelector(`input[name="${name}"]`).click());
  const chartIn = (card) => Chart.getChart(card.querySelector('canvas'));
  const addPlot = (path) => {
    document.getElementById('path').value = path;
    document.getElementById('adder').requestSubmit();
    return chartIn(document.querySelector('.plot'));
  };
  const impact = document.querySelector('tr[data-time]');
  const lossPlot = document.querySelector('.plot');

  const checks = {
    ready: () => document.getElementById('player').dataset.state === 'ready',
    stepsOneFrame: () => changes(() => document.getElementById('forward').click()) && clock() === 0.01,
    seeksImpact: () => changes(() => impact.click()) && Math.abs(clock() - impact.dataset.time) < 1e-4,
    plotSeeks() {
      const {canvas: plot, scales} = chartIn(lossPlot);
      const {left, top} = plot.getBoundingClientRect();
      const [clientX, clientY] = [left + scales.x.getPixelForValue(0.3), top + scales.y.top + 5];
      plot.dispatchEvent(new PointerEvent('pointerdown', {buttons: 1, clientX, clientY}));
      return Math.abs(clock() - 0.3) < 0.005;
    },
    slides: () => changes(() => enter(slider, slider.max, 'input')) && clock() === 0.5,
    cursorFollows: () => Math.abs(lossPlot.querySelector('.cursor').offsetLeft - chartIn(lossPlot).scales.x.right) <= 2,
    plotsTheLoss: () => chartIn(lossPlot).data.datasets.some(({data}) => data[0]?.x === 0.5 && data[0].y === 1),
    hidesLayers: () => ['first guess', 'target', 'paths', 'contacts'].every(hides),
    /** The ball rolls or slides on the ground, which carries its weight. */
    showsContact() {
      const {point, force} = player.stage.layers.contacts.frames.at(-1).find((contact) => contact.point.x > 1);
      const up = player.motion.up;
      return Math.abs(point.getComponent(up)) < 1e-4 && Math.abs(force.getComponent(up) - 9.8) < 1e-3;
    },
    drags: () => changes(drag),
    follows() {
      enter(document.getElementById('follow'), 'ball', 'change');
      enter(slider, 20, 'input');
      const {camera, followed} = player.stage;
      const {x, y} = vectorAt(posesAt(player.motion.after, 0.2), 7 * followed.first).project(camera);
      return Math.hypot(x, y) < 1e-4;
    },
    addsPath() {
      const [curve, ...others] = addPlot('ball.velocity.x').data.datasets;
      return others.length === 0 && curve.data[0].y === 3;
    },
    refusesPath: () => addPlot('ball.colour') && document.getElementById('answer').textContent.includes('No such path'),
    textStaysText: () => document.querySelector('blink') === null && document.body.innerText.includes('<blink>'),
    needsNoNetwork: () => performance.getEntriesByType('resource').length === 0,
    noErrors: () => errors.length === 0,
  };
  document.title = `failed: [${Object.keys(checks).filter((name) => !checks[name]())}]`;
}
