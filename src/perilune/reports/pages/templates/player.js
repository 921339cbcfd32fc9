// Plays what replays.py packs.

const SHARP_PX = 1400; // a canvas of shapes is about this wide, however it is shown
const LEAP = 0.25; // of the picture: a shape that moves further between frames has jumped

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

// A frame's shapes, each with the x and y of its points in pixels.
function shapesOf(replay, frame) {
  const shapes = [];
  for (let at = 0; at < frame.length; at += 4) {
    const [colour, width] = replay.styles[frame[at]];
    const outline = replay.outlines[frame[at + 1]];
    const text = typeof outline === "string" ? outline : null;
    const units = frame.slice(at + 2, at + 4);
    if (text === null) outline.forEach((step, index) => units.push(units[index] + step));
    const points = units.map((unit) => unit / replay.unitsPerPx);
    shapes.push({ colour, width, text, points, kind: `${width} ${points.length}` });
  }
  return shapes;
}

// Shapes have no names, and may change colour. So the nth of a kind moves toward the nth
// of that kind in the next frame.
function moveToward(shapes, following, share, leapPx) {
  for (const kind of new Set(shapes.map((shape) => shape.kind))) {
    const [from, to] = [shapes, following].map((all) => all.filter((one) => one.kind === kind));
    if (from.length !== to.length) continue;
    from.forEach((shape, index) => {
      const moves = shape.points.map((value, at) => to[index].points[at] - value);
      if (moves.some((move) => Math.abs(move) > leapPx)) return;
      shape.points = shape.points.map((value, at) => value + share * moves[at]);
    });
  }
}

function paint(pen, replay, shapes) {
  pen.fillStyle = `#${replay.background}`;
  pen.fillRect(0, 0, ...replay.size);
  for (const { colour, width, text, points } of shapes) {
    pen.fillStyle = pen.strokeStyle = `#${colour}`;
    if (text !== null) {
      pen.fillText(text, ...points);
      continue;
    }
    pen.beginPath();
    for (let at = 0; at < points.length; at += 2) pen.lineTo(points[at], points[at + 1]);
    pen.lineWidth = width;
    width ? pen.stroke() : pen.fill();
  }
}

// A function that renders a frame, or a share of the way to the next; with no frame, the poster.
async function renderer(canvas, replay) {
  if (!canvas) return () => {};
  const pen = canvas.getContext("2d");
  if (replay.pictures) {
    const loaded = (src) =>
      new Promise((done) => Object.assign(new Image(), { onload: (it) => done(it.target), src }));
    const images = await Promise.all(replay.pictures.map(loaded));
    return (frame = -1) => pen.drawImage(images.at(frame), 0, 0);
  }
  const zoom = Math.ceil(SHARP_PX / replay.size[0]);
  [canvas.width, canvas.height] = replay.size.map((side) => side * zoom);
  pen.scale(zoom, zoom);
  const font = `${replay.textPx}px Helvetica, Arial, sans-serif`;
  Object.assign(pen, { font, textBaseline: "top", lineJoin: "round", lineCap: "round" });
  return (frame, share) => {
    const shapes = shapesOf(replay, replay.frames[frame] ?? replay.poster);
    if (share) moveToward(shapes, shapesOf(replay, replay.frames[frame + 1]), share, LEAP * replay.size[0]);
    paint(pen, replay, shapes);
  };
}

async function start(player) {
  const [stage, canvas, button, slider, clock, speed] = [
    ".stage", "canvas", ".play", "input", ".clock", "select",
  ].map((selector) => player.querySelector(selector));
  const replay = await unpack(player.dataset.replay);
  const render = await renderer(canvas, replay);
  const { times } = replay;
  const last = times.length - 1;
  let now = 0;
  let request = null; // of the next animation frame, while playing

  function show(time) {
    now = Math.min(time, times[last]);
    const frame = Math.max(times.findLastIndex((one) => one <= now), 0);
    render(frame, frame < last ? (now - times[frame]) / (times[frame + 1] - times[frame]) : 0);
    slider.value = frame;
    slider.ariaValueText = clock.textContent = `${now.toFixed(times[last] < 100 ? 2 : 1)} s`;
    player.style.setProperty("--played", `${(100 * now) / times[last]}%`);
    for (const output of player.querySelectorAll("output")) {
      output.textContent = replay.readings[output.dataset.column]?.[frame] ?? "";
    }
  }
  function pause() {
    cancelAnimationFrame(request);
    [request, button.textContent] = [null, "Play"];
  }
  function play() {
    if (now >= times[last]) now = 0;
    let before = null;
    const tick = (at) => {
      const waited = Math.min((at - (before ?? at)) / 1000, 0.5); // a hidden page gets no ticks
      before = at;
      show(now + waited * speed.value);
      if (now >= times[last] || player.matches(".away")) return pause();
      request = requestAnimationFrame(tick);
    };
    [request, button.textContent] = [requestAnimationFrame(tick), "Pause"];
  }
  const toggle = () => (request === null ? play() : pause());
  function seek(frame) {
    pause();
    show(times[Math.min(Math.max(frame, 0), last)]);
  }

  button.onclick = toggle;
  if (canvas) canvas.onclick = toggle;
  slider.oninput = () => seek(slider.valueAsNumber);
  function onKey(event) {
    if (event.ctrlKey || event.altKey || event.metaKey || event.target === speed) return;
    const [frame, stride] = [slider.valueAsNumber, event.shiftKey ? 10 : 1];
    const to = { ArrowLeft: frame - stride, ArrowRight: frame + stride, Home: 0, End: last };
    if (event.key in to) seek(to[event.key]);
    else if (event.key === " " && event.target !== button) toggle();
    else return;
    event.preventDefault();
  }
  stage.onkeydown = onKey;
  addEventListener("beforeprint", () => (pause(), render()));
  show(times[last]);
  render();
  player.dataset.ready = "";
}

for (const group of document.querySelectorAll(".players")) {
  const players = [...group.querySelectorAll(".player")];
  const tabs = [...group.querySelectorAll(".tabs button")];
  for (const tab of tabs) {
    tab.onclick = () =>
      tabs.forEach((other, index) => {
        other.ariaPressed = other === tab;
        players[index].classList.toggle("away", other !== tab);
      });
  }
  players.forEach(start);
}
