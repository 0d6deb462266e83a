"""Writes H.264 with a packet for each field, as camcorders do and as none of FFmpeg's encoders can."""

import av

_PCM_MACROBLOCK = 25


def _golomb(value):
    return f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1)


def _padded(bits):
    return bits + "0" * (-len(bits) % 8)


def _unit(header, bits):
    bits, escaped = _padded(bits + "1"), bytearray()
    for byte in int(bits, 2).to_bytes(len(bits) // 8):
        escaped += b"\3" if escaped[-2:] == b"\0\0" and byte < 4 else b""
        escaped.append(byte)
    return b"\0\0\0\1" + bytes([header]) + escaped


def _parameter_sets(high):
    profile = f"{100 if high else 77:08b}{0:08b}{30:08b}" + _golomb(0)
    # 4:2:0 in 8 bits, with one scaling list: 10, and then the same to the end.
    scaling = _golomb(1) + _golomb(0) * 2 + "01" + "1" + _golomb(3) + _golomb(20) + "0" * 7 if high else ""
    sequence = _golomb(0) + _golomb(2) + _golomb(1) + "0" + _golomb(0) * 2 + "0010"
    timing = "1" + "0000" + f"1{1:032b}{50:032b}1" + "0000"
    picture = _golomb(0) * 2 + "00" + _golomb(0) * 3 + "000" + _golomb(0) * 3 + "000"
    return _unit(0x67, profile + scaling + sequence + timing) + _unit(0x68, picture)


def _picture(number, field, grey):
    """`field` is 0 or 1, or None for a whole frame of 16x32."""
    key = number == 0 and not field
    bits = _golomb(0) + _golomb(7) + _golomb(0) + f"{number:04b}" + ("0" if field is None else f"1{field}")
    bits += (_golomb(0) + "00" if key else "0") + _golomb(0)
    for _ in range(2 if field is None else 1):
        bits = _padded(bits + _golomb(_PCM_MACROBLOCK)) + f"{grey:08b}" * 256 + f"{128:08b}" * 128
    return _unit(0x65 if key else 0x61, bits)


def write_interlaced(path, frames, whole=(), high=False):
    """Frame n is flat, with luma 40 + 4n. Those in `whole` are stored as frames, between the pairs of fields."""
    raw, pictures = (
        path.with_suffix(".h264"),
        [(n, field) for n in range(frames) for field in ([None] if n in whole else (0, 1))],
    )
    raw.write_bytes(
        b"".join(
            (_parameter_sets(high) if n % 5 == 0 and not field else b"") + _picture(n % 5, field, 40 + 4 * n)
            for n, field in pictures
        )
    )
    if path != raw:
        with av.open(str(raw)) as source, av.open(str(path), "w") as container:
            stream = container.add_stream_from_template(source.streams.video[0])
            for packet, (n, field) in zip(source.demux(), pictures, strict=False):
                packet.pts = packet.dts = round((2 * n + (field or 0)) / 50 / packet.time_base)
                packet.stream = stream
                container.mux(packet)
        raw.unlink()
    return path


def frame_number(image):
    return round((float(image.mean()) * 219 / 255 + 16 - 40) / 4)
