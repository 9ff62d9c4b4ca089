//! How large each generation should be, from measurements alone. It touches no memory and reads no clock.

mod eden;
mod old;

pub use self::eden::{EdenPolicy, FIRST_EDEN, Round, SMALLEST_EDEN, USUAL_EDEN};
pub use self::old::OldPolicy;

pub const MB: usize = 1 << 20;
