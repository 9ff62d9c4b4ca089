//! The helpful message of a `NullPointerException`.

use crate::stack::Activation;

pub fn explain(_: Activation) -> Option<String> {
    None
}
