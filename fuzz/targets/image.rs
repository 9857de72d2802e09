//! A frame of any encoding is resized: to the oracle's values, with any strides, and in any strips. Its scratch
//! and its buffers end where the sanitizer is watching.
#![no_main]

#[path = "../../tests/image/checks.rs"]
mod checks;
#[path = "../../tests/image/oracle.rs"]
mod oracle;
#[allow(unused, reason = "some of it is for the tests")]
#[path = "../../tests/image/scene.rs"]
mod scene;

use stridekit::image::MAX_SIDE;
use stridekit_fuzz::{Choices, common};

use scene::{Encoding, Level, Scene, Size};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let choices = &mut Choices::new(bytes);
    choices.pick(&[check::<u8>, check::<u8>, check::<u8>, check::<u16>, check::<f32>])(choices);
});

/// Up to `MAX_SIDE` one way, with few pixels in all.
fn size(choices: &mut Choices<'_>) -> [usize; 2] {
    let limit = choices.pick(&[8, 40, 40, 150, 150, 600, 600, 3000]);
    let long =
        if choices.one_in(64) { MAX_SIDE - choices.below(3) } else { 1 + choices.below(limit) };
    let short = 1 + choices.below((6000 / long).clamp(2, 80));
    if choices.one_in(2) { [long, short] } else { [short, long] }
}

fn check<T: Level>(choices: &mut Choices<'_>) {
    let mut scene = Scene::random::<T>(choices.below(1 << 16) as u64);
    if choices.one_in(2) {
        scene.stored = size(choices);
        if matches!(scene.encoding, Encoding::Yuyv(_) | Encoding::Uyvy(_)) {
            scene.stored[1] = (scene.stored[1] & !1).max(2);
        }
        let [height, width] = scene.stored;
        scene.part = if scene.orientation as u8 > 4 { [width, height] } else { [height, width] }
            .map(|len| {
                let start = choices.below(len.min(5));
                start..len - choices.below((len - start).min(5))
            });
        let halves = scene.part.each_ref().map(|part| part.len().div_ceil(2));
        let (other, canvas) = (size(choices), size(choices));
        scene.size = choices.pick(&[
            Size::To(other),
            Size::To(other),
            Size::To(halves),
            Size::Letterbox(canvas, 9),
            Size::Same,
        ]);
    }
    choices.pick(&[
        checks::is_near_the_exact_result::<T>,
        checks::takes_any_strides::<T>,
        checks::comes_in_any_strips::<T>,
    ])(&scene);
}
