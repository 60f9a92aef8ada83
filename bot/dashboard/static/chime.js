// Two soft notes, made here so that no sound file is needed.

let audio;

// Safari starts audio only from within a click or a key press.
for (const gesture of ["click", "keydown"]) {
  addEventListener(gesture, () => (audio ??= new AudioContext()).resume(), { once: true });
}

/** `call` names what it rings for, so that several open tabs ring once. */
export async function chime(call) {
  audio ??= new AudioContext();
  await Promise.race([audio.resume(), new Promise((resolve) => setTimeout(resolve, 500))]);
  if (audio.state !== "running" || localStorage.getItem("chimed") === String(call)) return;
  localStorage.setItem("chimed", call);
  [660, 880].forEach((frequency, index) => {
    const start = audio.currentTime + index * 0.16;
    const note = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.2, start).exponentialRampToValueAtTime(0.001, start + 0.6);
    note.connect(volume).connect(audio.destination);
    note.start(start);
    note.stop(start + 0.6);
  });
}
