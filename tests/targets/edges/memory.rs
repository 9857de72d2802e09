//! Two buffers between guards: the board's, or mapped pages. Both ends of each are aligned to 16 bytes.

#[cfg(target_os = "none")]
pub use board::{SMALL, with_buffers};
#[cfg(unix)]
pub use mapped::{SMALL, with_buffers};

#[cfg(unix)]
#[expect(dead_code, reason = "only whole pages are needed")]
#[path = "../../memory/pages.rs"]
mod pages;

#[cfg(unix)]
mod mapped {
    use super::pages::{Fenced, Side};

    pub const SMALL: bool = false;

    pub fn with_buffers<R>(work: impl FnOnce([&mut [u8]; 2]) -> R) -> R {
        // A whole number of pages, so both ends touch a guard.
        let mut buffers = [(); 2].map(|()| Fenced::new(192 * 1024, Side::Start));
        work(buffers.each_mut().map(Fenced::elements))
    }

    /// `tests/targets/run selftest` shows the same for the boards.
    #[test]
    fn a_byte_outside_cannot_be_read() {
        use std::os::fd::AsRawFd;

        let (_reader, writer) = std::io::pipe().unwrap();
        // SAFETY: the system checks the address, and fails the call if it cannot read there.
        let readable = |byte: *const u8| unsafe { libc::write(writer.as_raw_fd(), byte.cast(), 1) };
        with_buffers(|buffers| {
            for ends in buffers.map(|buffer| buffer.as_ptr_range()) {
                let bytes =
                    [ends.start.wrapping_sub(1), ends.start, ends.end.wrapping_sub(1), ends.end];
                assert_eq!(bytes.map(readable), [-1, 1, 1, -1]);
            }
        });
    }
}
