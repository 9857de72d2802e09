"""Each function of the module as a call on one array, for what must hold of them all."""

from functools import partial

import stridekit

REDUCTIONS = [
    *["min", "max", "sum", "prod", "mean", "var", "std", "argmin", "argmax"],
    *["nanmin", "nanmax", "nansum", "nanprod", "nanmean", "nanvar", "nanstd"],
    *["nanargmin", "nanargmax", "any", "all", "logsumexp"],
]

#: Those that take any array of one or more axes, and give one array.
OF_ARRAYS = {
    **{name: getattr(stridekit, name) for name in ["from_dlpack", "copy", "cumsum", *REDUCTIONS]},
    "take": partial(stridekit.take, indices=[0, -1]),
    "topk": lambda x, **options: stridekit.topk(x, 1, **options)[0],
    "pad": partial(stridekit.pad, pad_width=1),
    "stack": lambda x, **options: stridekit.stack([x], **options),
    "concatenate": lambda x, **options: stridekit.concatenate([x], **options),
}
OF_FLOATS = {**OF_ARRAYS, "softmax": stridekit.softmax}
OF_IMAGES = {"resize": partial(stridekit.resize, size=(5, 7)), "to_tensor": stridekit.to_tensor}
