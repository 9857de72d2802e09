//! Printing views the way NumPy prints arrays.

use core::fmt::{self, Debug, Display, Formatter, Write};

use super::{ViewMutOf, ViewOf};
use crate::layout::Rank;

/// A view with more elements than this shows only `EDGE` positions at each end of long axes.
const THRESHOLD: usize = 1000;
const EDGE: usize = 3;
/// Many short axes defeat that rule, so printing also stops after this many elements.
const MOST_SHOWN: usize = (2 * EDGE).pow(4);
const LINE_WIDTH: usize = 75;

/// Prints the values and the shape as NumPy does, and shortens views of over 1000 elements.
///
/// ```
/// let view = stridekit::View::new(&[1, 2, 3, 40, 50, 60], [2, 3])?;
/// assert_eq!(format!("{view:?}"), "\
/// View([[ 1,  2,  3],
///       [40, 50, 60]], shape=[2, 3])");
/// # Ok::<(), stridekit::Error>(())
/// ```
impl<T: Debug, R: Rank> Debug for ViewOf<'_, T, R> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        debug_as("View(", self, f)
    }
}

impl<T: Debug, R: Rank> Debug for ViewMutOf<'_, T, R> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        debug_as("ViewMut(", &self.view(), f)
    }
}

/// Prints the values alone, laid out and shortened as by `Debug`.
///
/// ```
/// let view = stridekit::View::new(&[1.0, 2.5, 30.0, 4.0], [2, 2])?;
/// assert_eq!(format!("{view:.1}"), "\
/// [[ 1.0,  2.5],
///  [30.0,  4.0]]");
/// # Ok::<(), stridekit::Error>(())
/// ```
impl<T: Display, R: Rank> Display for ViewOf<'_, T, R> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        print(self, 0, Displayed, f)
    }
}

impl<T: Display, R: Rank> Display for ViewMutOf<'_, T, R> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.view(), f)
    }
}

/// Lets the code that prints with `Debug` print with `Display`.
struct Displayed<'a, T>(&'a T);

impl<T: Display> Debug for Displayed<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Prints `opening`, the values, the shape and a closing parenthesis.
pub(crate) fn debug_as<T: Debug, R: Rank>(
    opening: &str,
    view: &ViewOf<'_, T, R>,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    f.write_str(opening)?;
    print(view, opening.len(), |element| element, f)?;
    write!(f, ", shape={:?})", view.dims().shape)
}

/// How the walk got from one shown element to the next.
#[derive(Clone, Copy)]
struct Move {
    /// The number of inner axes that ended and began again.
    restarted: usize,
    /// Whether positions were left out.
    skipped: bool,
}

/// Calls `visit` with each shown element, and the move that led to it. Returns whether the walk
/// reached the end.
fn walk<'a, T, R: Rank>(
    view: &ViewOf<'a, T, R>,
    mut visit: impl FnMut(&'a T, Option<Move>) -> fmt::Result,
) -> Result<bool, fmt::Error> {
    let shorten = view.len() > THRESHOLD;
    let mut index = R::store(view.rank(), 0usize);
    let mut arrival = None;
    for _ in 0..MOST_SHOWN {
        let Some(element) = view.get(R::list(&index)) else { return Ok(true) };
        visit(element, arrival)?;
        let axes = index.as_mut().iter_mut().zip(view.dims().shape).rev();
        arrival = axes.zip(0..usize::MAX).find_map(|((at, &len), restarted)| {
            *at = at.wrapping_add(1);
            let skipped = shorten && *at == EDGE && len > 2 * EDGE;
            if skipped {
                *at = len.wrapping_sub(EDGE);
            } else if *at == len {
                *at = 0;
                return None;
            }
            Some(Move { restarted, skipped })
        });
        if arrival.is_none() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Prints `show` of the values in nested brackets, starting at column `indent`.
fn print<'a, T, R: Rank, S: Debug>(
    view: &ViewOf<'a, T, R>,
    indent: usize,
    show: impl Fn(&'a T) -> S,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let (rank, precision) = (view.rank(), f.precision());
    let mut width = f.width().unwrap_or(0);
    walk(view, |element, _| {
        width = width.max(measure(&show(element), precision)?);
        Ok(())
    })?;

    let depth = if view.is_empty() { 1 } else { rank };
    let margin = indent.saturating_add(rank);
    let mut column = margin;
    repeat(f, '[', depth)?;
    let complete = walk(view, |element, arrival| {
        let element = &show(element);
        match arrival {
            None => {}
            Some(Move { restarted: 0, skipped }) => {
                if skipped {
                    separate(f, &mut column, margin, 3)?;
                    f.write_str("...")?;
                }
                separate(f, &mut column, margin, width)?;
            }
            Some(Move { restarted, skipped }) => {
                repeat(f, ']', restarted)?;
                if skipped {
                    break_line(f, restarted, margin.saturating_sub(restarted))?;
                    f.write_str("...")?;
                }
                break_line(f, restarted, margin.saturating_sub(restarted))?;
                repeat(f, '[', restarted)?;
            }
        }
        if arrival.is_none_or(|arrival| arrival.restarted > 0) {
            column = margin.saturating_add(width);
        }
        if f.width().is_none() {
            repeat(f, ' ', width.saturating_sub(measure(element, precision)?))?;
        }
        // `{:#?}` would spread a pixel over several lines.
        if f.alternate() { plain(f, element, precision) } else { element.fmt(f) }
    })?;
    if !complete {
        f.write_str(", ...")?;
    }
    repeat(f, ']', depth)
}

/// Makes room in a row for an item of `width` characters, and moves `column` past it.
fn separate(f: &mut Formatter<'_>, column: &mut usize, margin: usize, width: usize) -> fmt::Result {
    *column = column.saturating_add(width).saturating_add(2);
    if *column < LINE_WIDTH {
        return f.write_str(", ");
    }
    *column = margin.saturating_add(width);
    break_line(f, 1, margin)
}

fn break_line(f: &mut Formatter<'_>, lines: usize, indent: usize) -> fmt::Result {
    f.write_char(',')?;
    repeat(f, '\n', lines)?;
    repeat(f, ' ', indent)
}

fn repeat(f: &mut Formatter<'_>, character: char, times: usize) -> fmt::Result {
    (0..times).try_for_each(|_| f.write_char(character))
}

fn plain(out: &mut dyn Write, element: &dyn Debug, precision: Option<usize>) -> fmt::Result {
    match precision {
        Some(precision) => write!(out, "{element:.precision$?}"),
        None => write!(out, "{element:?}"),
    }
}

/// The number of characters that `element` prints as.
fn measure(element: &dyn Debug, precision: Option<usize>) -> Result<usize, fmt::Error> {
    struct Counter(usize);
    impl Write for Counter {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0 = self.0.saturating_add(text.chars().count());
            Ok(())
        }
    }
    let mut counter = Counter(0);
    plain(&mut counter, element, precision)?;
    Ok(counter.0)
}
