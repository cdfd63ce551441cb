//! Skips the text in which a detector has nothing to look at.

/// The first byte from `from` on that is wanted. The compiler makes one test of each chunk.
#[inline]
pub fn next(bytes: &[u8], from: usize, is_wanted: impl Fn(u8) -> bool) -> Option<usize> {
    const WIDTH: usize = 16;
    let has_none = |chunk: &&[u8; WIDTH]| chunk.iter().fold(0, |any, b| any | u8::from(is_wanted(*b))) == 0;
    let start = from + WIDTH * bytes[from..].as_chunks().0.iter().take_while(has_none).count();
    bytes[start..].iter().position(|b| is_wanted(*b)).map(|at| start + at)
}
