# /// script
# requires-python = ">=3.14"
# dependencies = ["huggingface-hub", "piper-tts", "soundfile", "soxr"]
# ///
"""Synthesise the demo sentences into presets/demo. Run with `uv run scripts/make_demo_speech.py`.

The three Piper voices were trained on public-domain recordings: LJ Speech and LibriVox.
"""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

RATE_HZ = 16000
OUT = Path(__file__).parents[1] / "presets" / "demo"
SENTENCES = {
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium": [
        "Shut the second valve before you start the big pump.",
        "The pressure on line six is climbing faster than I would like.",
        "Bring a fresh filter and meet me by the loading dock.",
        "We should finish this shift just after seven thirty.",
    ],
    "en/en_US/john/medium/en_US-john-medium": [
        "The crane will swing the steel beam over the north gate.",
        "Keep both earplugs in until the engine has stopped.",
        "I checked the belt twice, and it still slips under load.",
        "Ask the driver to back up slowly and wait for my signal.",
    ],
    "en/en_GB/cori/high/en_GB-cori-high": [
        "Our train leaves from platform four in about ten minutes.",
        "She ordered fish soup, brown bread and a pot of green tea.",
        "Could you move a little closer, so that I can hear you?",
        "The museum shop stays open late on Thursday evenings.",
    ],
}


def main() -> None:
    for model, sentences in SENTENCES.items():
        paths = [
            hf_hub_download("rhasspy/piper-voices", model + e) for e in (".onnx", ".onnx.json")
        ]
        voice = PiperVoice.load(*paths)
        for number, sentence in enumerate(sentences, 1):
            audio = np.concatenate([part.audio_float_array for part in voice.synthesize(sentence)])
            audio = soxr.resample(audio, voice.config.sample_rate, RATE_HZ)
            audio *= 0.05 / audio.std()  # -26 dB re full scale
            soundfile.write(OUT / f"{model.split('/')[2]}-{number}.flac", audio, RATE_HZ)


if __name__ == "__main__":
    main()
