// Plots, by Chart.js. Those against time carry the player's cursor.

Object.assign(Chart.defaults, {animation: false, maintainAspectRatio: false, color: '#46505d', borderColor: '#e8eaed'});
Chart.defaults.font.family = 'system-ui, Helvetica, Arial, sans-serif';

/** A series without x has that of the one before it. */
function withAllX(series) {
  let x;
  return series.map((one) => ({...one, x: (x = one.x ?? x)}));
}

function axisOptions({label, log}) {
  return {
    type: log ? 'logarithmic' : 'linear',
    title: {display: label !== '', text: label},
    // Chart.js would write numbers in the reader's locale, and space the labels of a logarithmic axis unevenly.
    ticks: {
      callback(value) {
        return numberText(!log && Math.abs(value) < 1e-9 * (this.max - this.min) ? 0 : value);
      },
      maxRotation: 0,
      autoSkipPadding: 12,
      includeBounds: false,
    },
    afterBuildTicks(axis) {
      const [first, last] = [Math.ceil(Math.log10(axis.min)), Math.floor(Math.log10(axis.max))];
      if (log && last > first) axis.ticks = range(first, last - first + 1).map((power) => ({value: 10 ** power}));
    },
  };
}

function datasetOf({label, style, color, x, y}, plot) {
  const shown = (value, axis) => Number.isFinite(value) && (!axis.log || value > 0);
  const dotted = style === 'points' || style === 'line_and_points';
  return {
    label,
    style,
    data: Array.from(y, (value, i) => ({x: x[i], y: shown(value, plot.y) ? value : NaN})).filter((at) =>
      shown(at.x, plot.x),
    ),
    borderColor: color,
    backgroundColor: color,
    borderWidth: style === 'dashed' ? 1.2 : 1.7,
    borderDash: style === 'dashed' ? [5, 4] : [],
    borderJoinStyle: 'round',
    showLine: style !== 'points',
    stepped: style === 'steps',
    pointRadius: dotted || y.length === 1 ? (y.length > 200 ? 1 : 2.5) : 0,
  };
}

function legendDot(fillStyle) {
  const canvas = Object.assign(document.createElement('canvas'), {width: 8, height: 8});
  Object.assign(canvas.getContext('2d'), {fillStyle}).fill(new Path2D('M1 4a3 3 0 1 0 6 0a3 3 0 1 0 -6 0'));
  return canvas;
}

const legendOptions = {
  position: 'bottom',
  labels: {
    usePointStyle: true,
    pointStyleWidth: 20,
    padding: 8,
    generateLabels: (chart) =>
      Chart.defaults.plugins.legend.labels
        .generateLabels(chart)
        .filter(({text}) => text)
        .map((key) => {
          const {pointRadius, borderColor, borderDash} = chart.data.datasets[key.datasetIndex];
          return {
            ...key,
            pointStyle: pointRadius ? legendDot(borderColor) : 'line',
            lineDash: borderDash,
            lineWidth: 2,
          };
        }),
  },
  /** A key also stands for the unlabelled curves of its colour or, if it has no curve itself, of its style. */
  onClick(_, {datasetIndex, hidden}, {chart}) {
    const key = chart.data.datasets[datasetIndex];
    const shared = key.data.length > 0 ? 'borderColor' : 'style';
    chart.data.datasets.forEach((curve, index) => {
      if (curve === key || (!curve.label && curve[shared] === key[shared])) chart.setDatasetVisibility(index, hidden);
    });
    chart.update();
  },
};

class PlotView {
  constructor(card, plot) {
    Object.assign(this, {plot, inTime: plot.x.label === 'time (s)' && !plot.x.log});
    const series = withAllX(plot.series);
    const title = element('h3', card, {textContent: plot.title});
    this.area = element('div', card, {className: 'chart'});
    card.prepend(title, this.area);
    const legendRows = Math.ceil(series.reduce((sum, {label}) => sum + (label ? label.length + 6 : 0), 0) / 70);
    this.area.style.height = `${(plot.equalScales ? 340 : 235) + 20 * legendRows}px`;
    const canvas = element('canvas', this.area, {role: 'img', ariaLabel: plot.title});
    this.cursor = element('div', this.area, {className: 'cursor', hidden: true});

    const scales = {x: axisOptions(plot.x), y: axisOptions(plot.y)};
    scales.x.bounds = series.every(({style}) => style !== 'points') && !plot.equalScales ? 'data' : 'ticks';
    const tooltip = {
      callbacks: {label: ({dataset, raw}) => `${dataset.label} (${numberText(raw.x, 6)}, ${numberText(raw.y, 6)})`},
    };
    this.chart = new Chart(canvas, {
      type: 'scatter',
      data: {datasets: series.map((one) => datasetOf(one, plot))},
      options: {
        scales,
        clip: 5,
        interaction: {mode: 'nearest', intersect: false},
        plugins: {legend: legendOptions, tooltip},
      },
      plugins: [{beforeDatasetsDraw: (chart) => this.drawMarks(chart), afterRender: () => this.moveCursor(this.time)}],
    });
    this.widenAxes();
  }

  /** For equal scales, and so that the rounding of a constant is not drawn as noise. */
  widenAxes() {
    const {x, y} = this.chart.scales;
    const widen = (axis, span) =>
      Object.assign(this.chart.options.scales[axis.id], {
        min: (axis.min + axis.max - span) / 2,
        max: (axis.min + axis.max + span) / 2,
      });
    const perPixel = Math.max((x.max - x.min) / x.width, (y.max - y.min) / y.height);
    if (this.plot.equalScales) {
      widen(x, perPixel * x.width);
      widen(y, perPixel * y.height);
    } else if (y.max - y.min < 1e-9 * Math.abs(y.max)) {
      widen(y, 0.2 * Math.abs(y.max));
    } else {
      return;
    }
    this.chart.update();
  }

  drawMarks({ctx, scales: {x, y}}) {
    ctx.fillStyle = '#b4bcc6';
    for (const mark of this.plot.marks.filter((at) => at >= x.min && at <= x.max)) {
      for (let pixel = y.top; pixel < y.bottom; pixel += 4) ctx.fillRect(x.getPixelForValue(mark), pixel, 1, 2);
    }
  }

  /** An element over the chart, which therefore is not drawn again for each frame. */
  moveCursor(time) {
    this.time = time;
    if (!this.inTime || time === undefined) return;
    const {x, y} = this.chart.scales;
    const pixel = x.getPixelForValue(time);
    this.cursor.hidden = pixel < x.left - 1 || pixel > x.right + 1;
    Object.assign(this.cursor.style, {left: `${pixel}px`, top: `${y.top}px`, height: `${y.height}px`});
  }

  /** Calls seek(time) on a click or a drag between the axes. */
  listen(seek) {
    const point = ({buttons, offsetX: x, offsetY: y}) => {
      if (buttons === 1 && this.inTime && this.chart.isPointInArea({x, y}))
        seek(this.chart.scales.x.getValueForPixel(x));
    };
    for (const type of ['pointerdown', 'pointermove']) this.chart.canvas.addEventListener(type, point);
  }
}

/** The plot of a path such as `arm.position`, `arm.position.0:3` or `net.position.4.x`, or else why there is none. */
function plotOfPath(paths, asked) {
  const whole = paths
    .filter(({path}) => asked === path || asked.startsWith(`${path}.`))
    .sort((a, b) => b.path.length - a.path.length)[0];
  if (!whole) return 'No such path changes in time. Choose one from the list.';
  if (!whole.plot) return `${whole.path} is too large for this page.`;
  const words = asked === whole.path ? [] : asked.slice(whole.path.length + 1).split('.');
  const series = withAllX(whole.plot.series).filter(({label}, index) => {
    const indices = whole.named ? [String(index)] : label.split('.');
    return (
      label.replace(/ \(\d+\)$/, '') === words.join('.') ||
      words.every((word, axis) => {
        const [first, end] = word.split(':').map(Number);
        return word === indices[axis] || (Number(indices[axis]) >= first && Number(indices[axis]) < end);
      })
    );
  });
  return series.length > 0 ? {...whole.plot, title: asked, series} : `${whole.path} has no such number.`;
}
