//! A C caller passes descriptors that are right, nearly right or absurd.
//!
//! A call must succeed exactly if `stridekit.h` says so, and one that fails must write nothing.
#![no_main]

mod arrays;
mod cameras;
mod images;

use std::ffi::CStr;
use std::fmt::Arguments;

use c_interface::status::{STRIDEKIT_OK, Status, stridekit_status_message};
use stridekit_fuzz::Choices;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let choices = &mut Choices::new(bytes);
    match choices.below(20) {
        0..=9 => arrays::reduce(choices),
        10..=12 => arrays::copy(choices),
        13 | 14 => images::blit(choices),
        15 => arrays::copy_within(choices),
        16 => images::scroll(choices),
        _ => cameras::resize(choices),
    }
});

fn judge(status: Status, valid: bool, call: Arguments<'_>) {
    // SAFETY: every message is a static string.
    let message = |status| unsafe { CStr::from_ptr(stridekit_status_message(status)) };
    assert_ne!(message(status), message(-1));
    assert_eq!(status == STRIDEKIT_OK, valid, "{:?}: {call}", message(status));
}

/// `pointer`, or now and then a null or a misaligned one, which clears `valid`.
fn pass<T>(choices: &mut Choices<'_>, pointer: *const T, valid: &mut bool) -> *const T {
    if !choices.one_in(128) {
        return pointer;
    }
    *valid = false;
    choices.pick(&[std::ptr::null(), pointer.wrapping_byte_add(1)])
}
