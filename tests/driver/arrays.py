"""Arrays that lie on the stand-in driver's devices."""

import ctypes
import struct

import numpy as np


def address(device=0, offset=0):
    return ((0x70 + device) << 40) + offset


def packed(pointer):
    return struct.pack("<Q", pointer)


class Array:
    """Has `__cuda_array_interface__`. Strides are in elements."""

    def __init__(
        self, dtype="float32", shape=(4, 8), *, device=0, offset=0, strides=None, read_only=False, stream=None
    ):
        self.dtype = dtype
        typestr = {"bfloat16": "<V2", "float8_e4m3fn": "|V1"}.get(dtype) or np.dtype(dtype).str
        self.__cuda_array_interface__ = {
            "version": 3,
            "typestr": typestr,
            "shape": shape,
            "strides": strides and tuple(stride * int(typestr[2:]) for stride in strides),
            "data": (address(device, offset), read_only),
            "stream": stream,
        }


class DLPackArray:
    """Has only DLPack. It is NumPy's capsule, with its address, its device and perhaps its dtype changed."""

    def __init__(self, array, device=0, versioned=True, code_bits_lanes=None):
        self.array, self.device, self.versioned, self.code_bits_lanes = array, device, versioned, code_bits_lanes

    def __dlpack_device__(self):
        return 2, self.device

    def __dlpack__(self, *, stream=None, **options):
        if options and not self.versioned:
            raise TypeError("unexpected keyword")
        capsule = self.array.__dlpack__(**options)
        get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        tensor = get(capsule, b"dltensor_versioned") + 32 if self.versioned else get(capsule, b"dltensor")
        ctypes.memmove(tensor, struct.pack("<Qii", address(self.device), 2, self.device), 16)
        if self.code_bits_lanes:
            ctypes.memmove(tensor + 20, struct.pack("<BBH", *self.code_bits_lanes), 4)
        return capsule
