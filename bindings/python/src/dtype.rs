//! What Python's libraries call each element type, and how they align it.

use stridekit::dlpack::DLDataType;

/// The standard's small floats, which have consecutive codes from [`FIRST_SMALL_FLOAT`].
const SMALL_FLOATS: [&str; 11] = [
    "e3m4",
    "e4m3",
    "e4m3b11fnuz",
    "e4m3fn",
    "e4m3fnuz",
    "e5m2",
    "e5m2fnuz",
    "e8m0fnu",
    "e2m3fn",
    "e3m2fn",
    "e2m1fn",
];
pub const FIRST_SMALL_FLOAT: u8 = 7;
/// The code of complex numbers whose parts are bfloat16.
pub const BCOMPLEX: u8 = 18;

/// What NumPy and PyTorch call a type, such as `float32`.
pub fn name(DLDataType { code, bits, lanes }: DLDataType) -> String {
    let lane = match code {
        DLDataType::INT => format!("int{bits}"),
        DLDataType::UINT => format!("uint{bits}"),
        DLDataType::FLOAT => format!("float{bits}"),
        DLDataType::BFLOAT => format!("bfloat{bits}"),
        DLDataType::COMPLEX => format!("complex{bits}"),
        BCOMPLEX => format!("bcomplex{bits}"),
        DLDataType::BOOL if bits == 8 => "bool".to_owned(),
        _ => match SMALL_FLOATS.get(usize::from(code.wrapping_sub(FIRST_SMALL_FLOAT))) {
            Some(format) => format!("float{bits}_{format}"),
            None => format!("code{code}_{bits}"),
        },
    };
    if lanes == 1 { lane } else { format!("{lane}_x{lanes}") }
}

/// That of one number, or of one part of a complex number. Unknown types need none.
pub fn alignment(DLDataType { code, bits, .. }: DLDataType) -> usize {
    let bits = match code {
        DLDataType::INT | DLDataType::UINT | DLDataType::FLOAT | DLDataType::BFLOAT => bits,
        DLDataType::COMPLEX | BCOMPLEX => bits / 2,
        _ => 8,
    };
    match bits {
        16 => align_of::<u16>(),
        32 => align_of::<u32>(),
        64 => align_of::<u64>(),
        _ => 1,
    }
}

pub fn is_complex(dtype: DLDataType) -> bool {
    matches!(dtype.code, DLDataType::COMPLEX | BCOMPLEX)
}
