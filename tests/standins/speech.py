"""Voice notes as a phone sends them, spoken by eSpeak."""

import io
import shutil
import subprocess

import av
import numpy as np

ESPEAK = shutil.which("espeak-ng")


def spoken(text, voice="en-us"):
    wave = subprocess.run(
        [ESPEAK, "-v", voice, "-s", "140", "--stdout", text], capture_output=True, check=True
    )
    with av.open(io.BytesIO(wave.stdout)) as source:
        frames = list(source.decode(audio=0))
    return ogg_opus(np.concatenate([frame.to_ndarray()[0] for frame in frames]), frames[0].rate)


def ogg_opus(samples, rate):
    frame = av.AudioFrame.from_ndarray(samples.astype(np.int16)[None], format="s16", layout="mono")
    frame.rate = rate
    note = io.BytesIO()
    with av.open(note, "w", format="ogg") as container:
        stream = container.add_stream("libopus", rate=16_000, layout="mono")
        stream.bit_rate = 24_000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return note.getvalue()
