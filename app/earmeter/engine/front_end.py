"""The front end: from the samples of all channels to the hops that measures read."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

import numpy as np

from earmeter.engine.channel import Channels
from earmeter.engine.fit import FitCheck
from earmeter.engine.hop_times import Piece
from earmeter.measures.hops import Hops, Need
from earmeter.settings.rig import ENHANCED, outer_of
from earmeter.weights import talker_weights
from earmeter_dsp.core import Floats
from earmeter_dsp.enhance.chain import Chain
from earmeter_dsp.headset.earpiece import Earpiece
from earmeter_dsp.spectra import HOP, RATE_HZ

Wish = tuple[Iterable[str], Iterable[Need]]
"""Some roles, and the analyses that each of them needs."""
Needs = Mapping[str, set[Need]]
"""The analyses of each role."""

NO_CALIBRATION: Mapping[str, float] = MappingProxyType({})
_ENHANCED_LEAD = 128  # zeros in place of the look-ahead that resampling has used up


def gathered(wishes: Iterable[Wish]) -> dict[str, set[Need]]:
    needs: dict[str, set[Need]] = {}
    for roles, analyses in wishes:
        for role in roles:
            needs.setdefault(role, set()).update(analyses)
    return needs


class FrontEnd:
    """It takes any number of hops at a time, and runs only the analyses in `needs`.

    The role `ENHANCED` is the output of the `chain`, which is given with the roles that feed it.
    """

    def __init__(
        self,
        sample_rate: int,
        needs: Needs,
        source_rate: int = 0,
        calibration: Mapping[str, float] = NO_CALIBRATION,
        chain: tuple[Chain, Sequence[str]] | None = None,
    ) -> None:
        source_rate = source_rate or sample_rate
        self._needs, self._chain, self._fresh = needs, chain, True
        # While the chain rests, this also gathers what the stream has run past its last hop.
        self._lead = _ENHANCED_LEAD
        self._earpieces = {
            (role, outer_of(role)): (Earpiece(talker_weights()), FitCheck(role, calibration))
            for role, analyses in needs.items()
            if "earpiece" in analyses and role.startswith("iem")
        }
        inner = [role for role, _ in self._earpieces]
        captured = {role: analyses for role, analyses in needs.items() if role != ENHANCED}
        self._channels = Channels(sample_rate, captured, source_rate, inner)
        self._enhanced = chain and Channels(
            RATE_HZ, {ENHANCED: needs[ENHANCED]}, source_rate, [ENHANCED] * (chain[1][0] in inner)
        )

    def reset(self) -> None:
        """Begin a new stream after a gap. What is known of each earpiece is kept."""
        earpieces = (earpiece for earpiece, _ in self._earpieces.values())
        for stage in (self._channels, *earpieces, self._enhanced):
            if stage:
                stage.reset()
        self._fresh, self._lead = True, _ENHANCED_LEAD
        if self._chain:
            self._chain[0].skip_gap()

    def use_chain(self, chain: Chain) -> None:
        """In place of the one that it has. A `reset` has to follow."""
        self._chain = self._chain and (chain, self._chain[1])

    def push(
        self, audio: Mapping[str, Floats], count: int, missing: int = 0, with_chain: bool = True
    ) -> dict[str, Hops]:
        """Take the samples of each role that complete `count` hops, as in a `Piece`.

        The chain may join a stream late, but cannot leave it again.
        """
        hops = self._channels.push(audio, count, missing)
        for roles, (earpiece, fit) in self._earpieces.items():
            inner, outer = hops[roles[0]], hops[roles[1]]
            found = earpiece.push((inner.audio, outer.audio), (inner.voice, outer.voice))
            inner.earpiece = outer.earpiece = found
            inner.fits = fit.push(found)
        self._channels.find_speech(hops)
        if self._chain and not with_chain:
            self._lead += hops[self._chain[1][0]].audio.size - count * HOP
        elif self._chain and self._enhanced:
            self._chain[0].hear([audio[role] for role in self._chain[1]])
            hops[ENHANCED] = self._through_chain(self._enhanced, *self._chain, hops)
        return hops

    def push_piece(self, piece: Piece, columns: Mapping[str, int]) -> dict[str, Hops]:
        """Take a piece of a recording, in which each role has that column."""
        audio = {
            role: np.ascontiguousarray(piece.fed[:, columns[role]]) for role in self._channels.roles
        }
        hops = self.push(audio, piece.hops, piece.missing)
        for role, analyses in self._needs.items():
            if "recorded" in analyses:
                hops[role].recorded = piece.own[:, columns[role]]
        return hops

    def offset(self, role: str) -> float:
        """The DC offset that has been found in a channel."""
        channel = self._channels.roles.get(role)
        return (channel.offset or 0) if channel else 0

    def _through_chain(
        self, channel: Channels, chain: Chain, roles: Sequence[str], hops: Mapping[str, Hops]
    ) -> Hops:
        inner = hops[roles[0]]
        outer = hops[roles[1]].audio if len(roles) == 2 else 0 * inner.audio
        sound = chain.process(inner.audio, outer, inner.earpiece)
        if self._fresh:
            sound, self._fresh = np.pad(sound, (self._lead, 0)), False
            # It is analysed whole hops late, so that its hops fall where the microphone's do.
            self._held = np.zeros(-(chain.delay + _ENHANCED_LEAD) % HOP, np.float32)
        late = np.concatenate((self._held, sound))
        enhanced = channel.push({ENHANCED: late[: sound.size]}, inner.count)[ENHANCED]
        enhanced.audio, self._held = sound, late[sound.size :]
        enhanced.earpiece, enhanced.silence = inner.earpiece, 0  # the chain's delay is no silence
        channel.find_speech({ENHANCED: enhanced})
        return enhanced
