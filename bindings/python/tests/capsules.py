"""DLPack in ctypes: a producer that says whatever it is told to, and a reader of capsules."""

import ctypes as c

import numpy as np

READ_ONLY, COPIED, PADDED = 1, 2, 4
LEGACY, VERSIONED = b"dltensor", b"dltensor_versioned"
Deleter = c.CFUNCTYPE(None, c.c_void_p)


class Tensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("device", c.c_int32 * 2),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )


class Legacy(c.Structure):
    _fields_ = (("tensor", Tensor), ("context", c.c_void_p), ("deleter", Deleter))


class Versioned(c.Structure):
    _fields_ = (
        ("version", c.c_uint32 * 2),
        ("context", c.c_void_p),
        ("deleter", Deleter),
        ("flags", c.c_uint64),
        ("tensor", Tensor),
    )


def api(name, result, *arguments):
    return c.PYFUNCTYPE(result, *arguments)((name, c.pythonapi))


new_capsule = api("PyCapsule_New", c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)
name_of = api("PyCapsule_GetName", c.c_char_p, c.py_object)
pointer_of = api("PyCapsule_GetPointer", c.c_void_p, c.py_object, c.c_char_p)
rename = api("PyCapsule_SetName", c.c_int, c.py_object, c.c_char_p)


def read(capsule):
    """The struct in an unused capsule, which it keeps alive."""
    name = name_of(capsule)
    managed = {LEGACY: Legacy, VERSIONED: Versioned}[name].from_address(pointer_of(capsule, name))
    managed.capsule = capsule
    return managed


def exported(x, **options):
    return read(x.__dlpack__(max_version=(1, 0), **options))


def address(x):
    """Where any producer's first element is."""
    managed = exported(x)
    return managed.tensor.data + managed.tensor.byte_offset


class Producer:
    """One tensor over the i32 values 5 to 10. `deleted` counts the calls of its deleter."""

    def __init__(
        self, shape=(6,), strides=None, *, version=(1, 3), flags=0, deleter=True, **fields
    ):
        self.memory = np.arange(5, 11, dtype=np.int32)
        self.deleted = 0
        defaults = {
            "data": self.memory.ctypes.data,
            "device": (1, 0),
            "ndim": len(shape or ()),
            "bits": 32,
            "lanes": 1,
            "shape": (c.c_int64 * len(shape))(*shape) if shape else None,
            "strides": (c.c_int64 * len(strides))(*strides) if strides else None,
        }
        tensor = Tensor(**(defaults | fields))
        deleter = Deleter(self.delete) if deleter else Deleter()
        if version is None:
            self.managed, name = Legacy(tensor, None, deleter), LEGACY
        else:
            self.managed, name = Versioned(version, None, deleter, flags, tensor), VERSIONED
        self.capsule = new_capsule(c.addressof(self.managed), name, None)

    def delete(self, _):
        self.deleted += 1

    def __dlpack__(self, **_):
        return self.capsule
