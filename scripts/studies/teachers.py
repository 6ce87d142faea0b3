"""The public models and intrusive metrics that label speech for the quality model.

Each takes sound at 16 kHz. docs/models.md says where the weights in `PUBLIC_MODELS` come from.
"""

from functools import cache
from typing import Any

import numpy as np
import pesq
from pystoi import stoi
from scipy import signal

from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies.corpus import PUBLIC_MODELS

_DISTILL_MOS_FRAMES = 384  # that its convolutions make of the 7.68 s which it was trained on
_DNSMOS_PRO_FRAME = 320
_WAV2VEC2_LAYERS = 2  # early layers follow the sound, and later ones the words


def _quickly() -> Any:
    """Half precision moves a label far less than the models err, in a third of the time."""
    import torch

    torch.set_grad_enabled(False)
    return torch.autocast("cpu", torch.bfloat16)


@cache
def _distill_mos() -> Any:
    import distillmos
    import torch

    return distillmos.ConvTransformerSQAModel().eval().to(memory_format=torch.channels_last)


def distill_mos(sound: Floats) -> float:
    """Stahl and Gamper (2025). Repeating its features stands for repeating a short sound."""
    import torch

    model = _distill_mos()
    with _quickly():
        features = model.cnn(torch.from_numpy(sound / (np.abs(sound).max() + 1e-9))[None])
        repeated = features[..., torch.arange(_DISTILL_MOS_FRAMES) % features.shape[-1]]
        return 1 + 4 * float(model.transformer_pool_attn(repeated.permute(0, 2, 1)))


@cache
def _dnsmos_pro() -> Any:
    import torch

    return torch.jit.load(PUBLIC_MODELS / "dnsmos-pro.pt", "cpu").eval()


def dnsmos_pro(sound: Floats) -> float:
    """Cumlin and others (2024). It hears the level, so that is set to -26 dB re full scale."""
    import torch

    x, size = torch.from_numpy(0.05 * sound / (sound.std() + 1e-9)), _DNSMOS_PRO_FRAME
    stft = torch.stft(x, size, size // 2, window=torch.hann_window(size), return_complex=True)
    with torch.no_grad():
        return float(_dnsmos_pro()(stft.abs().clip(1e-7).log10().T[None, None])[0, 0])


@cache
def _wav2vec2() -> Any:
    from transformers import Wav2Vec2Model

    model = Wav2Vec2Model.from_pretrained("facebook/wav2vec2-base-960h").eval()
    del model.encoder.layers[_WAV2VEC2_LAYERS:]
    return model


def embedding(sound: Floats) -> Floats:
    """wav2vec 2.0's early features (Baevski and others, 2020): a unit vector every 20 ms."""
    import torch

    with _quickly():
        x = torch.from_numpy((sound - sound.mean()) / (sound.std() + 1e-9))[None]
        frames = _wav2vec2()(x).last_hidden_state[0].float()
    return np.asarray(torch.nn.functional.normalize(frames, dim=1))


def similarity(clean: Floats, spoilt: Floats) -> Floats:
    """For each frame of the embedding `spoilt`, its best cosine with any frame of `clean`."""
    return np.asarray((spoilt @ clean.T).max(axis=1))


def intrusive(clean: Floats, spoilt: Floats) -> tuple[float, float, float, float]:
    """Narrow- and wide-band PESQ, ESTOI, and the coherence from 125 Hz to 4 kHz."""
    pair = np.stack([x / (x.std() + 1e-9) for x in (clean, spoilt)])
    narrow, wide = (
        pesq.pesq(rate, *resampled(pair, RATE_HZ, rate), mode, pesq.PesqError.RETURN_VALUES)
        for rate, mode in ((8000, "nb"), (RATE_HZ, "wb"))
    )
    estoi = stoi(*resampled(pair, RATE_HZ, 10_000), 10_000, extended=True)
    coherence = np.nan_to_num(signal.coherence(*pair, nperseg=1024)[1][8:256])
    return max(narrow, 1), max(wide, 1), estoi, np.average(coherence, weights=1 / np.r_[32:280])
