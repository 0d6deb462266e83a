"""Telling a lack of memory from other failures. Each library has its own way of saying so."""

_PHRASES = (
    "out of memory",  # CUDA and MPS
    "_alloc_failed",  # cuDNN and cuBLAS
    "can't allocate memory",  # torch on a CPU
    "not enough memory",  # the same on Windows
    "failed to allocate",  # OpenVINO and OpenCV
    "bad_alloc",
)


def is_out_of_memory(error: BaseException) -> bool:
    from_library = isinstance(error, RuntimeError) or type(error).__module__ == "cv2"
    return isinstance(error, MemoryError) or (from_library and any(text in str(error).lower() for text in _PHRASES))
