//! Output to the debugger or emulator, without the flash that `core::fmt` takes.

use core::ffi::CStr;

use semihosting::sys::arm_compat::{sys_write0, sys_writec};

pub fn text(text: &CStr) {
    sys_write0(text);
}

pub fn number(value: usize) {
    let mut unit = 1;
    while value / unit >= 10 {
        unit *= 10;
    }
    while unit > 0 {
        sys_writec(b'0' + (value / unit % 10) as u8);
        unit /= 10;
    }
}
