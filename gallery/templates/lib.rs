//! Day NN: the square of every element.

#[cfg(feature = "course")]
mod lesson;
mod square;

#[cfg(feature = "course")]
#[doc(hidden)]
pub use lesson::DAY;
pub use square::square;
