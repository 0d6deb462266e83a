"""Interlaced H.264, in which camcorders store each field (half a frame's lines) as a packet of its own.

FFmpeg tells which packets those are only by decoding them. Parsing the headers is cheaper: see sections 7.3.2.1.1
(sequence parameter set) and 7.3.3 (slice header) of ITU-T H.264.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

import av

_START_CODE = re.compile(b"\0\0\1")
_SLICES, _SEQUENCE_PARAMETERS = (1, 5), 7
_HIGH_PROFILES = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}
_SLICE_HEADER_BYTES = 16


class FieldPairer:
    """Finds the packets that hold a frame's second field. Give it every packet of a stream, in the order stored."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._frame_number_bits = 0
        """0 for a stream that cannot hold fields."""
        self._first_field: tuple[int, int] | None = None
        header = stream.codec_context.extradata if stream.codec_context.name == "h264" else None
        # MP4 and Matroska put a length before each unit, and the others a start code.
        self._length_bytes = (header[4] & 3) + 1 if header and header[0] == 1 and len(header) > 8 else 0
        if header:
            units = [memoryview(header)[8:]] if self._length_bytes else self._units(memoryview(header))
            with suppress(StopIteration, ValueError):  # the decoder reports a damaged header
                unit = next(unit for unit in units if unit and unit[0] & 31 == _SEQUENCE_PARAMETERS)
                self._frame_number_bits = _frame_number_bits(_BitReader(unit))

    def is_second_field(self, packet: "av.Packet[av.VideoStream]") -> bool:
        """Whether the packet only completes the frame of the one before."""
        if not self._frame_number_bits:
            return False
        first, field = self._first_field, self._field(packet)
        second = bool(first and field and first == (field[0], 1 - field[1]))
        self._first_field = None if second else field
        return second

    def _field(self, packet: "av.Packet[av.VideoStream]") -> tuple[int, int] | None:
        """The packet's `frame_num`, and 0 for a top field or 1 for a bottom field. None for a whole frame."""
        with suppress(StopIteration, ValueError):
            unit = next(unit for unit in self._units(memoryview(packet)) if unit and unit[0] & 31 in _SLICES)
            bits = _BitReader(unit[:_SLICE_HEADER_BYTES])
            bits.skip_golombs(3)  # first macroblock, slice type, picture parameter set
            number = bits.read(self._frame_number_bits)
            if bits.read():
                return number, bits.read()
        return None

    def _units(self, data: memoryview) -> Iterator[memoryview]:
        """For each NAL unit, the data from its start on. Only headers are read, so its end need not be found."""
        if not self._length_bytes:
            yield from (data[code.end() :] for code in _START_CODE.finditer(data))
            return
        while data:
            length, data = int.from_bytes(data[: self._length_bytes]), data[self._length_bytes :]
            yield data
            data = data[length:]


class _BitReader:
    """Reads the bits of a NAL unit that follow its type. Reading past the end raises ValueError."""

    def __init__(self, unit: memoryview) -> None:
        self._bits = "".join(f"{byte:08b}" for byte in bytes(unit[1:1024]).replace(b"\0\0\3", b"\0\0"))

    def read(self, count: int = 1) -> int:
        taken, self._bits = self._bits[:count], self._bits[count:]
        return int(taken, 2)

    def golomb(self) -> int:
        """An unsigned exponential Golomb code."""
        return self.read(2 * self._bits.index("1") + 1) - 1

    def skip_golombs(self, count: int) -> None:
        for _ in range(count):
            self.golomb()


def _frame_number_bits(bits: _BitReader) -> int:
    """The length of `frame_num` that a sequence parameter set states. 0 if it allows only whole frames."""
    profile = bits.read(24) >> 16
    bits.golomb()  # its id
    if profile in _HIGH_PROFILES:
        full_chroma = bits.golomb() == 3
        if full_chroma and bits.read():  # separate colour planes, which FFmpeg does not decode
            return 0
        bits.skip_golombs(2)  # bit depths
        if bits.read(2) & 1:
            _skip_scaling_lists(bits, 12 if full_chroma else 8)
    frame_number_bits, order_type = bits.golomb() + 4, bits.golomb()
    if order_type == 0:
        bits.golomb()
    elif order_type == 1:
        bits.read()
        bits.skip_golombs(2)
        bits.skip_golombs(bits.golomb())
    bits.golomb()  # reference frames
    bits.read()  # gaps allowed
    bits.skip_golombs(2)  # width and height
    return 0 if bits.read() else frame_number_bits


def _skip_scaling_lists(bits: _BitReader, count: int) -> None:
    for number in range(count):
        if not bits.read():
            continue
        scale = 8
        for _ in range(16 if number < 6 else 64):
            code = bits.golomb()
            scale = (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256
            if not scale:
                break
