// Appended to a report by page_test.cpp. Uses the page as a reader would, and writes what it finds into the title.
{
  const canvas = document.querySelector('#screen canvas');
  const slider = document.getElementById('time');
  const picture = () => canvas.toDataURL();
  const changes = (act) => {
    const earlier = picture();
    act();
    return picture() !== earlier;
  };
  const slide = (time) => {
    slider.value = time;
    slider.dispatchEvent(new Event('input'));
  };
  const point = (type, clientX) => canvas.dispatchEvent(new PointerEvent(type, {clientX, clientY: 100}));
  const impact = document.querySelector('tr[data-time]');

  slide(0);
  const findings = {
    ready: document.getElementById('player').dataset.state === 'ready',
    slides: changes(() => slide(slider.max)),
    drags: changes(() => [point('pointerdown', 100), point('pointermove', 180)]),
    hidesBefore: changes(() => [...document.querySelectorAll('#options input')].at(-1).click()),
    seeksImpact: changes(() => impact.click()) && Math.abs(slider.value - impact.dataset.time) < 1e-9,
    textStaysText: document.querySelector('blink') === null && document.body.innerText.includes('<blink>'),
    needsNoNetwork: performance.getEntriesByType('resource').length === 0,
  };
  document.title = `failed: [${Object.keys(findings).filter((name) => !findings[name])}]`;
}
